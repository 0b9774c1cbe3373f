#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json/json_writer.h"
#include "cluster/brief_diagnoser.h"
#include "inventory/snapshot.h"
#include "model/run_facts.h"

namespace runlens {

enum class Detail : std::uint8_t { kRow, kWithPods };

// A run as replies show it. It owns all that it needs, so it can be written after the snapshot is gone.
struct RunRow {
  RunPtr run;
  Detail detail = Detail::kRow;
  Cause cause = Cause::kNone;
  std::string summary;
  std::string error;
  Text cluster_queue;
  std::optional<std::size_t> position;  // From 1.
  std::vector<std::string> problems;    // With pods: one for each.
  std::vector<SharedGpus> shared_gpus;

  // Sets `error` from the telling line of `verdict`, and adds that line to a summary that says little without it.
  void AddTellingLine(const Verdict& verdict, const Visibility& visibility);
};

// Makes the rows of one reply, redacted for the snapshot's visibility. Must not outlive its snapshot.
class RowMaker {
 public:
  RowMaker(Cluster& cluster, const Snapshot& snapshot)
      : visibility_(snapshot.visibility()), diagnoser_(cluster, snapshot) {}

  RunRow Make(const RunPtr& run, Detail detail = Detail::kRow);
  BriefDiagnoser& diagnoser() { return diagnoser_; }

 private:
  Visibility visibility_;
  BriefDiagnoser diagnoser_;
};

// The members of a row, for an object that the caller opens and closes.
void WriteRunFields(JsonWriter& json, const RunRow& row);
// Those that a recorded run has too, whose `facts` its objects no longer tell.
void WriteCommonRunFields(JsonWriter& json, const RunRow& row, const RunFacts& facts);
void WriteRun(JsonWriter& json, const RunRow& row);

}  // namespace runlens
