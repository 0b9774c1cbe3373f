#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "diagnose/diagnoser.h"
#include "inventory/snapshot.h"

namespace runlens {

struct Services;

enum class Detail : std::uint8_t { kRow, kWithPods };

// A run as replies show it. It owns all that it needs, so it can be written after the snapshot is gone.
struct RunRow {
  RunPtr run;
  Detail detail = Detail::kRow;
  Cause cause = Cause::kNone;
  std::string summary;
  Text cluster_queue;
  std::optional<std::size_t> position;                  // From 1.
  std::vector<std::string> problems;                    // With pods: one for each.
  std::vector<std::pair<std::string, Amount>> devices;  // For OpenRL, whose runs share GPUs: see GpuHoldings.
};

// Makes the rows of one reply, censored for the snapshot's sight. Must not outlive its snapshot.
class RowMaker {
 public:
  RowMaker(Services& services, const Snapshot& snapshot);
  RowMaker(const RowMaker&) = delete;
  RowMaker& operator=(const RowMaker&) = delete;

  RunRow Make(const RunPtr& run, Detail detail = Detail::kRow);
  Cause CauseOf(const Run& run);
  // Its cause and reason, uncensored.
  Verdict VerdictOn(const Run& run);
  RunRow MakeWith(const Verdict& verdict, const RunPtr& run, Detail detail);

 private:
  Services* services_;
  Sight sight_;
  Snapshot whole_;
  Diagnoser diagnoser_;
};

// The members of a row, for an object that the caller opens and closes.
void WriteRunFields(JsonWriter& json, const RunRow& row);
void WriteRun(JsonWriter& json, const RunRow& row);

}  // namespace runlens
