#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/time.h"
#include "cli/cluster_column.h"
#include "cli/command.h"
#include "cli/table.h"
#include "model/run.h"

namespace runlens {

// The flags that choose runs, and -w.
std::vector<Option> RunListOptions();
Colour ColourOfLifecycle(std::string_view lifecycle);

// Members of a run as cells.
std::string QueueCell(const Json& queue);
std::string NodesCell(const Json& nodes);

// Prints rows of `runs` as "table", "wide", "csv" or "name". A table waits for Finish, and puts trouble first.
class RunList {
 public:
  // `out` must outlive it.
  RunList(std::string_view format, Output& out);

  void Add(const Json& run);
  // `reply` gives the time and, where they are known, the cluster's `gpus`.
  void Finish(const Json& reply, const Json& gpus);
  // One more line under a finished list. `is_gone` shows it as deleted.
  void PrintChange(const Json& run, Time now, bool is_gone);
  bool is_table() const { return format_ == "table" || format_ == "wide"; }

 private:
  struct Entry {
    std::size_t lifecycle;
    const Cell* cluster;  // Null for one cluster.
    Text ns;
    Text name;
    Text kind;
    Text submitter;
    Time created_at;
    Row cells;  // Those that follow the name, with a place for the age.
  };

  Entry MakeEntry(const Json& run);
  Row RowOf(Entry entry, Time now, bool has_namesake) const;
  void PrintTable(Time now);
  std::string Totals(std::string_view ns, const Json& gpus) const;

  std::string_view format_;
  Output* out_;
  CsvPrinter csv_;
  std::map<std::string, Cell> clusters_;  // By their text.
  TextPool texts_;
  std::deque<Entry> entries_;
  std::optional<Table> table_;
  bool has_submitters_ = false;                                        // Whether the table has that column.
  std::array<std::int64_t, std::size(kLifecycleNames) + 1> counts_{};  // The last is for a newer server's lifecycles.
  std::int64_t gpus_held_ = 0;
  std::set<std::string> devices_;  // Those that several runs can hold, and that are counted already.
};

// A server can cover less than -A asks for.
void WarnIfNarrower(const Json& reply, const Arguments& settings);

// "GPUs: 20 of 24 used, 4 free." Empty if that is not known, or there are none.
std::string DescribeGpus(const Json& gpus);
// Sentences to follow such totals, each after a space: on slices among them, and on whose pods they rest on.
std::string QualifyGpus(const Json& gpus);
// Only the latter. Empty if they rest on all pods.
std::string DescribeCountedPods(const Json& gpus);

}  // namespace runlens
