#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "diagnose/inquiry.h"

namespace runlens {

struct Explanation {
  Verdict verdict;
  // Logs that would sharpen it, the likeliest first. Read them and ask again, until there are no more.
  std::vector<LogWish> wishes;
  std::optional<Lifecycle> lifecycle;  // Where what was looked up shows that the inventory's is too calm.
};

// Says why runs are as they are. Pure: no I/O, and the time is the snapshot's. It remembers what several runs
// share, such as a queue's order, and so must not outlive its snapshot. Not thread-safe.
class Diagnoser {
 public:
  explicit Diagnoser(const Snapshot& snapshot, std::shared_ptr<KeptOutlooks> outlooks = nullptr)
      : snapshot_(&snapshot), surroundings_(snapshot, std::move(outlooks)) {}

  // The cause and the reason, for a row of a table. Reads no logs, and can leave the rest of the verdict empty.
  Verdict Brief(const Run& run);
  // Leaves in `lookups` what it would like to have looked up.
  Explanation Explain(const Run& run, const LogReadings& logs, Lookups& lookups, const ActivityLimits& limits = {});

  // Only the verdict's `progress`, which takes nothing but logs.
  Explanation FindProgress(const Run& run, const LogReadings& logs, Lookups& lookups, const ActivityLimits& limits);

  QueueOrder& queue_order() { return surroundings_.order(); }

 private:
  const Snapshot* snapshot_;
  Surroundings surroundings_;
};

}  // namespace runlens
