#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "admission/outlook.h"
#include "admission/placement.h"

namespace runlens {

// What would become of a Workload.
struct Prospect {
  Standing standing;
  // Once it is admitted. While it waits for quota, only kFitsNoNode or kTooMany, in every flavor that it could get;
  // and for kNoTopology, what Kueue lacks.
  std::optional<Placement> placement;
  std::vector<Doubt> doubts;  // The standing's, and those about nodes.
};

// Plays out what Kueue and then the scheduler would do in a cluster. To try something else, copy it first.
// Must not outlive its snapshot, which should not be narrowed: answers name other teams' runs, and are redacted later.
class Trial {
 public:
  // Takes in the cohort trees of `cluster_queues`; with none named, all. What Kueue is about to do anyway is done
  // first.
  explicit Trial(const Snapshot& snapshot, std::span<const Text> cluster_queues = {});
  // The same from an outlook that is right for the snapshot.
  Trial(const Snapshot& snapshot, const Outlook& outlook);

  // Submits a new Workload, as Simulator::Submit does, and lets all settle. Its pods are those of its pod sets, unless
  // `pods` has one spec for each: Kueue can charge quota other amounts than the real pods ask of the nodes.
  Prospect Submit(const Workload& workload, std::span<const PodSpecPtr> pods = {});
  // The same for pods that bypass Kueue. The prospect's standing is kAbsent.
  Prospect SubmitPods(std::span<const PodSet> pod_sets);
  // Ends Workloads together, with their pods, and lets all settle.
  void End(std::span<const Workload* const> workloads);

  // Of a Workload of the snapshot, or one that was submitted.
  Prospect ProspectOf(const Workload& workload) const;
  // The same at a turn that the trial's outlook gave. Nothing else may have been tried.
  Prospect ProspectAt(const QuotaTurn& turn, const Workload& workload) const;
  const Simulator& simulator() const { return simulator_; }

 private:
  // Pods that come to the scheduler in the trial.
  struct Arrival {
    struct Part {
      PodSet pods;     // As they really are, and as many as were admitted.
      Labels flavors;  // By resource.
    };

    const Workload* workload;  // Null if they bypass Kueue.
    std::vector<Part> parts;
  };

  // Those of the snapshot whose pods found room.
  struct Takers {
    std::vector<const Run*> runs;
    std::vector<const Workload*> workloads;

    std::vector<const Run*> AllRuns(const Snapshot& snapshot) const;
  };

  void Follow(const Round& round);
  Prospect ProspectWith(Standing standing, const Workload& workload) const;
  void Depart(const Workload& workload);
  PodSet PodsOf(const Workload& workload, std::size_t pod_set, std::int32_t count) const;
  std::vector<PodBatch> GroupsOf(const Arrival& arrival) const;
  // All that may come before `arrival`, whether or not they find room.
  std::vector<PodRequests> PodsBefore(const Arrival& arrival) const;
  // The nodes once the departed have left, and the pods that come before `arrival` have taken what they can.
  NodeRoom RoomFor(const Arrival& arrival, Takers& takers) const;
  void Place(const Arrival& arrival, Prospect& prospect) const;
  void CheckThatNodesCouldHold(const Workload& workload, Prospect& prospect) const;

  const Snapshot* snapshot_;
  Simulator simulator_;
  std::vector<const Workload*> departed_;  // Their pods of the snapshot are gone.
  std::vector<Arrival> arrivals_;          // In order.
  std::map<const Workload*, std::vector<PodSpecPtr>> real_pods_;
  std::map<const Workload*, Prospect> without_topology_;  // Submitted, and taken back as Kueue would find no nodes.
};

}  // namespace runlens
