#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>
#include "base/json/json_writer.h"
#include "model/gang.h"
#include "operations/queues/queue_workloads.h"

namespace runlens {

// The queues of Volcano and KAI, for the reply of `queues`.

struct GangQueueReport {
  GangQueue queue;
  std::optional<std::int64_t> running;  // Runs in it or below it. Nothing unless all pods were read.
  std::optional<std::int64_t> pending;
};

// By scheduler and name.
std::vector<GangQueueReport> ReportGangQueues(const Snapshot& snapshot);
void WriteGangQueue(JsonWriter& json, const GangQueueReport& report);

// The runs in or below `queue` that hold nodes, or else those that wait, oldest first.
std::vector<WorkloadRow> ListRunsIn(const GangQueue& queue, bool running, Cluster& cluster, const Snapshot& snapshot);

}  // namespace runlens
