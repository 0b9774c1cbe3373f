#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "cli/output.h"
#include "cli/table.h"

// Printing rows that come from several clusters. Those of one cluster have no `cluster`, and get no such column.
namespace runlens {

// Nothing for a row that has no cluster. A stale row says so.
std::optional<Cell> ClusterCell(const Json& row);
// Its `summary`, printable, after "In east: " if it has a cluster.
std::string SummaryWithCluster(const Json& row);

// CSV that starts with the columns "cluster" and "stale", if the rows have a cluster.
class CsvPrinter {
 public:
  // `out` must outlive it.
  CsvPrinter(std::string_view headings, Output& out) : headings_(headings), out_(&out) {}

  void Add(const Json& row, std::vector<std::string> fields);
  // Prints the headings if no row has.
  void Finish(const Json& reply);

 private:
  void Begin(bool has_clusters);

  std::string headings_;  // Empty once they are printed.
  Output* out_;
};

// The reply of `cluster`, which is one of `clusters`, as far as the merged `reply` has it.
Json PartOfReply(const Json& reply, const Json& cluster);

}  // namespace runlens
