#pragma once

#include <map>
#include <span>
#include <string_view>

#include "metrics/datagrams.h"
#include "model/queue.h"
#include "model/workload.h"

namespace runlens {

inline constexpr std::string_view kAdmittedTime = "gpu.scheduling.fully_admitted_time";
inline constexpr std::string_view kBadputTime = "gpu.scheduling.badput_time";

// Counts the GPU-hours that each Workload spends running, and those that it spends waiting to. Not thread-safe.
class GoodputMeter {
 public:
  struct Subject {
    const Workload* workload = nullptr;
    Text cluster_queue;                      // Where it holds quota or waits.
    const ResourceFlavor* flavor = nullptr;  // That of its GPUs, once it has one.
  };

  // Charges the time since the last poll to the state that each Workload had then.
  void Poll(std::span<const Subject> subjects, Time now, const Tags& extra, Datagrams& out);
  // After a time in which the Workloads could not be seen.
  void Forget() { states_.clear(); }

  // The name of the flavor that `workload` has its GPUs from. Empty if there is none.
  static Text GpuFlavorOf(const Workload& workload);

 private:
  struct State {
    Amount gpus = 0;
    Tags tags;
    std::optional<Tags> badput_reasons;  // Absent while it is fully admitted.
  };

  std::map<Text, State> states_;  // By UID, of those that count.
  Time polled_at_;
};

}  // namespace runlens
