#pragma once

#include <memory>
#include <string>
#include <vector>

#include "history/records/record.h"

namespace runlens {

// A stretch of time for which a run held some GPUs, or waited.
struct UsageSpan {
  std::string id;  // Unique within its run.
  std::string uid;
  std::string run_id;
  System system = System::kKubernetes;
  std::string ns;
  std::string local_queue;
  std::string cluster_queue;
  std::string accelerator;
  Amount gpus = 0;     // None for a wait.
  std::string shared;  // Names its GPUs, if other spans can hold the same ones.
  Period period;       // Has no end while it lasts.
  Fate fate = Fate::kNone;
  std::shared_ptr<const RunLabels> labels;  // Of its run. Read from a store only on request.

  bool operator==(const UsageSpan&) const = default;
};

// `record` must have a head.
std::vector<UsageSpan> SpansOf(const RunRecord& record);

}  // namespace runlens
