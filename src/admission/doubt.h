#pragma once

#include <cstdint>
#include <span>

#include "base/text/text.h"

namespace runlens {

// Something that a simulated answer rests on, and that could not be known.
struct Doubt {
  enum class About : std::uint8_t {
    kConfig,          // Kueue's configuration was not read. The subject is the setting that matters.
    kQueues,          // The queues, cohorts or flavors were not all read.
    kRivals,          // The Workloads of some namespace that feeds the cohort were not read.
    kNamespace,       // The queue selects namespaces by labels that were not read.
    kAdmissionCheck,  // The subject has yet to pass it.
    kTopology,        // Kueue places its pods itself, and may preempt others to make room.
    kPodsNotReady,    // Kueue admits nothing until the pods that it has admitted are ready.
    kUnsettled,       // Workloads go on preempting each other.
    kNodes,           // The nodes, or the pods on them, were not all read.
    kScheduler,       // The subject places its pods, by rules of its own.
    kPodPreemption,   // The scheduler may evict pods of a lower priority to make room.
    kAutoscaler,      // The subject may add nodes.
  };

  About about;
  Text subject;
  bool is_decisive = false;  // The outcome itself may well be another. Otherwise only its details, or rarely.

  bool operator==(const Doubt&) const = default;
};

bool AnyIsDecisive(std::span<const Doubt> doubts);

}  // namespace runlens
