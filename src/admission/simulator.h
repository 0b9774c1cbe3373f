#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "admission/doubt.h"
#include "admission/queue_system.h"
#include "queues/quota_fit.h"

namespace runlens {

// What one pod set was admitted with.
struct PodSetGrant {
  std::int32_t count = 0;  // Below the set's own under partial admission.
  Labels flavors;          // By resource.
};

struct Decision {
  enum class Action : std::uint8_t { kAdmitted, kPreempted };

  Action action;
  const Workload* workload;
  const Workload* preemptor = nullptr;  // For kPreempted. The victim queues again.
  std::vector<PodSetGrant> grants;      // For kAdmitted, by pod set.
};

// Where a Workload stands with Kueue.
struct Standing {
  enum class State : std::uint8_t {
    kAdmitted,  // It holds quota. Admission checks are among the doubts.
    // Waiting can mend these.
    kShortOfQuota,  // See `fit.shortages`.
    kBehindHead,    // It would fit, but `head` comes first: in its StrictFIFO queue, or in its cohort.
    kNoTopology,    // It has the quota, but Kueue finds no nodes for it.
    kHeldBack,      // Gated, deactivated, backing off, or refused for something else than quota.
    // An administrator can mend these.
    kLocalQueueStopped,
    kClusterQueueInactive,  // Stopped, or its Active condition is false.
    // These never pass as it is written.
    kNoLocalQueue,
    kNoClusterQueue,
    kNamespaceNotSelected,
    kUncovered,       // See `fit.uncovered`.
    kNoFlavor,        // See `fit.objections`.
    kExceedsMaximum,  // See `fit.shortages`.
    kAbsent,          // It has ended, or was never submitted.
  };

  State state = State::kAbsent;
  Text cluster_queue;
  std::vector<PodSetGrant> grants;       // By pod set, once admitted.
  std::vector<const Workload*> victims;  // All that were preempted for it in this simulation, each once.
  QuotaFit fit;                          // While it waits: against the quota that is free by now.
  const Workload* head = nullptr;        // While it waits behind the head of a StrictFIFO queue.
  std::vector<Doubt> doubts;

  bool is_admitted() const { return state == State::kAdmitted; }
  bool can_never_be_admitted() const { return state >= State::kNoLocalQueue; }
};

// Kueue's scheduler as a pure function. It looks at no node: for that, see Trial.
//
// A copy goes its own way, and costs a few words for each Workload. Copies share what they have worked out, so all of
// them belong to one thread. The objects, and each Workload that is submitted, must outlive their use here; a Workload
// is known by its address.
class Simulator {
 public:
  explicit Simulator(const QueueSystem& system);
  Simulator(const Simulator& other);
  Simulator& operator=(const Simulator& other);
  Simulator(Simulator&& other) noexcept;
  Simulator& operator=(Simulator&& other) noexcept;
  ~Simulator();

  // Queues a new Workload by its `ns`, `local_queue`, `priority` and `pod_sets`, and its `requests` if it has them.
  // Without a `created_at` it is newer than all before it.
  void Submit(const Workload& workload);
  // It finishes or is deleted, whether it holds quota or waits.
  void End(const Workload& workload);
  // Moves the clock forward: back-offs end, usage decays, and later admissions are newer.
  void AdvanceTo(Time now);
  // Runs Kueue's cycles until nothing more happens, and returns what did, in order. Victims stop at once.
  std::vector<Decision> Schedule();

  Time now() const;
  // Those that hold quota, and those that wait in a queue.
  std::vector<const Workload*> Holders() const;
  std::vector<const Workload*> Pending() const;
  bool HoldsQuota(const Workload& workload) const;
  // The Workloads that it and all its copies have met.
  std::size_t CountEnrolled() const;
  // The kinds of Workload that have waited, where those of a kind would fare alike. Schedule may try one of each.
  std::size_t CountClasses() const;
  // As of the last Schedule.
  Standing StandingOf(const Workload& workload) const;
  // Each combination of flavors that a pod set of a pending Workload could be given. Empty if there are very many.
  std::vector<std::vector<Text>> FlavorChoices(const Workload& workload, std::size_t pod_set) const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace runlens
