#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operations/operation.h"
#include "operations/queues/gang_queues.h"
#include "operations/queues/queue_gpus.h"
#include "operations/queues/queue_workloads.h"
#include "queues/queue_report.h"

namespace runlens {

// All that the reply of `queues` says. It holds no snapshot.
struct QueuesAnswer {
  Time observed_at;
  std::vector<std::string> errors;
  bool is_installed = true;
  std::vector<std::string> summary;
  QueueGpus gpus;
  std::vector<QueueReport> cohorts;
  std::vector<QueueReport> cluster_queues;
  std::vector<QueueReport> local_queues;
  std::vector<GangQueueReport> gang_queues;
  std::optional<QueueName> queue;
  bool names_gang_queue = false;
  std::string why_estimated;  // Empty if the positions are Kueue's own, or were not asked for.
  bool is_cut_short = false;
  std::vector<WorkloadRow> workloads;
};

Reply ReplyOf(QueuesAnswer answer);
// The JSON Schema of that reply.
std::string_view QueuesSchema();

}  // namespace runlens
