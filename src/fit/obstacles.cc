#include "fit/obstacles.h"
#include <algorithm>
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/nodes/node_survey.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {

namespace {

Obstacle ShortOfKueueQuota(const Standing& standing, const Snapshot& snapshot) {
  const bool is_hopeless = standing.state == Standing::State::kExceedsMaximum;
  Obstacle obstacle{is_hopeless ? FitOutcome::kNever : FitOutcome::kWaits,
                    is_hopeless ? Cause::kExceedsMaxQuota : Cause::kWaitingForQuota,
                    Say("queue {} has no room for it, as others come first", standing.cluster_queue)};
  if (standing.fit.shortages.empty()) return obstacle;
  const QuotaFit::Shortage& shortage = standing.fit.shortages.front();
  const Text& resource = obstacle.resource = shortage.of.resource;
  const bool names_flavor = OffersChoiceOfFlavors(standing.cluster_queue, snapshot);
  const Phrase needs = Say("it needs {}{}", AmountInWords(resource, shortage.need),
                           names_flavor ? " of flavor " + shortage.of.flavor.str() : "");
  obstacle.why = is_hopeless ? Say("{}, and queue {} can never give more than {}", needs, standing.cluster_queue,
                                   FormatAmount(resource, shortage.maximum))
                             : Say("{}, and queue {} has {} free", needs, standing.cluster_queue,
                                   FormatAmount(resource, std::max<Amount>(shortage.available, 0)));
  return obstacle;
}

Obstacle QueueIsOutOfUse(const Text& name, const Snapshot& snapshot) {
  const auto* queue = snapshot.Find<ClusterQueue>({}, name);
  if (queue != nullptr && queue->state.is_stopped()) {
    return {FitOutcome::kWaits, Cause::kQueueStopped,
            Say("ClusterQueue {} is stopped ({})", name, queue->state.stop_policy),
            "It could start once whoever stopped the queue resumes it."};
  }
  const Condition* active = queue == nullptr ? nullptr : queue->FindCondition("Active");
  return {FitOutcome::kWaits, Cause::kClusterQueueInactive,
          Say("ClusterQueue {} is inactive{}", name, AboutQuota(active == nullptr ? "" : ": " + active->reason.str())),
          "It could start once an administrator has fixed the queue."};
}

// For pods that no node selects and tolerates.
Obstacle NoNodeAdmits(const PodSpec& spec, const Snapshot& snapshot) {
  const NodeSurvey survey(spec, snapshot);
  if (survey.index.all().empty())
    return {FitOutcome::kNever, Cause::kInsufficientResources, "the cluster has no nodes"};
  if (survey.tainted.empty()) {
    const std::optional<Requirement> unmet = UnmetRequirement(spec, *survey.index[*survey.index.all().begin()].node);
    return {
        FitOutcome::kNever, Cause::kNodeSelectorUnmatched,
        Say("no node has all the labels that its pods select{}", unmet ? Say(", such as {}", unmet->ToString()) : "")};
  }
  const std::vector<Taint> taints = UntoleratedTaints(spec, *survey.index[*survey.tainted.begin()].node);
  const auto passes = [](const Taint& taint) { return taint.key.view().starts_with("node.kubernetes.io/"); };
  const bool is_passing = std::ranges::any_of(survey.index.List(survey.tainted), [&](const FreeNode* entry) {
    return std::ranges::all_of(UntoleratedTaints(spec, *entry->node), passes);
  });
  if (is_passing)
    return {FitOutcome::kWaits, Cause::kUntoleratedTaint, "the nodes that suit its pods are cordoned or not ready"};
  return {FitOutcome::kNever, Cause::kUntoleratedTaint,
          Say("its pods do not tolerate {}",
              AboutNodes("the taint " + taints.front().ToString(), "the taints of the nodes"))};
}

}  // namespace

bool OffersChoiceOfFlavors(const Text& cluster_queue, const Snapshot& snapshot) {
  const auto* queue = snapshot.Find<ClusterQueue>({}, cluster_queue);
  const auto has_choice = [](const ResourceGroup& group) { return group.flavors.size() > 1; };
  return queue != nullptr && std::ranges::any_of(queue->resource_groups, has_choice);
}

Obstacle ObstacleInQueue(const Workload& workload, const Standing& standing, const Destination& destination,
                         const std::function<Phrase(const Workload&)>& name_of) {
  using enum Standing::State;
  using enum FitOutcome;
  const Text& queue = standing.cluster_queue;
  const QuotaFit& fit = standing.fit;
  switch (standing.state) {
    case kShortOfQuota:
    case kExceedsMaximum:
      return ShortOfKueueQuota(standing, destination.snapshot());
    case kBehindHead:
      return {kWaits, Cause::kBlockedByQueueHead,
              Say("it would fit queue {}, but {} comes first", queue,
                  standing.head == nullptr ? "another run" : name_of(*standing.head))};
    case kNoTopology:
      return {kWaits, Cause::kTopologyUnsatisfied,
              Say("queue {} has the quota, but finds no nodes for its pods", queue)};
    case kLocalQueueStopped:
      return {kWaits, Cause::kQueueStopped, Say("LocalQueue {} is stopped", workload.local_queue),
              "It could start once whoever stopped the queue resumes it."};
    case kClusterQueueInactive:
      return QueueIsOutOfUse(queue, destination.snapshot());
    case kNoLocalQueue:
      return {kNever, Cause::kLocalQueueMissing,
              Say("namespace {} has no LocalQueue \"{}\"{}", workload.ns, workload.local_queue,
                  destination.ButThereIs(Kind::kLocalQueue, workload.ns, workload.local_queue))};
    case kNoClusterQueue:
      return {kNever, Cause::kClusterQueueInactive,
              Say("LocalQueue {} points to ClusterQueue {}, which does not exist", workload.local_queue, queue)};
    case kNamespaceNotSelected:
      return {kNever, Cause::kNamespaceNotAllowed,
              Say("ClusterQueue {} does not select namespace {}", queue, workload.ns)};
    case kUncovered:
      return {kNever, Cause::kExceedsMaxQuota,
              Say("it requests {}, which queue {} does not cover",
                  ListInWords({fit.uncovered.begin(), fit.uncovered.end()}), queue)};
    case kNoFlavor:
      return {kNever, Cause::kFlavorMismatch,
              Say("no flavor of queue {} suits its pods{}", queue,
                  AboutQuota(fit.objections.empty() ? "" : ": " + fit.objections.front()))};
    case kAdmitted:
    case kHeldBack:
    case kAbsent:
      break;
  }
  return {kWaits, Cause::kQueued, Say("Kueue would keep it pending in queue {}, for a reason other than quota", queue)};
}

std::optional<Obstacle> ObstacleOnNodes(const Placement& placement, std::span<const PodSet> sets,
                                        const Snapshot& snapshot) {
  using enum Placement::Outcome;
  if (placement.outcome == kPlaced || placement.outcome == kUnknown) return std::nullopt;
  const PodSet& set = sets[placement.pod_set];
  const Text& resource = placement.resource;
  const std::string role = sets.size() > 1 ? set.name.str() + " " : "";
  const std::string pods =
      placement.wanted == 1 ? fmt::format("its {}pod", role) : fmt::format("its {} {}pods", placement.wanted, role);
  Obstacle obstacle{placement.outcome == kNoRoom ? FitOutcome::kWaits : FitOutcome::kNever,
                    Cause::kInsufficientResources,
                    {},
                    {},
                    resource};
  if (resource.empty() && NodeIndex::Of(snapshot).Admitting(*set.spec).empty())
    return NoNodeAdmits(*set.spec, snapshot);
  const Phrase needs = resource.empty() ? ""
                                        : Say("{} {} on one node", placement.wanted == 1 ? "needs" : "each need",
                                              AmountInWords(resource, placement.need));
  if (placement.outcome == kTooMany) {
    obstacle.why = Say("even empty nodes would not hold all of {} at once", sets.size() > 1 ? "its pods" : pods);
  } else if (placement.outcome == kFitsNoNode && resource.empty()) {
    obstacle.why = Say("no node that {} may use has everything that one pod requests", pods);
  } else if (placement.outcome == kFitsNoNode) {
    obstacle.why = placement.most > 0 ? Say("{} {}, and the largest has {}", pods, needs,
                                            AboutNodes(FormatAmount(resource, placement.most), "less"))
                                      : Say("{} {}, and no node that it may use has any", pods, needs);
  } else if (placement.placed == 0 && resource.empty()) {
    obstacle.why = Say("no node has room for {}", pods);
  } else if (placement.placed > 0) {
    obstacle.why =
        Say("the nodes have room for {} of {}", AboutNodes(std::to_string(placement.placed), "not all"), pods);
  } else {
    obstacle.why =
        Say("{} {}, and {}", pods, needs,
            AboutNodes(placement.most <= 0 ? "no node has any free"
                                           : "the most free on one is " + FormatAmount(resource, placement.most),
                       "no node has that much free"));
  }
  if (placement.outcome == kNoRoom && placement.is_fragmented && IsAccelerator(resource))
    obstacle.cause = Cause::kGpuFragmentation;
  return obstacle;
}

Caveat CaveatOf(const Doubt& doubt) {
  const auto caveat = [&](std::string_view pattern, bool is_about_nodes = false) {
    return Caveat{Say(pattern, doubt.subject),
                  doubt.is_decisive ? Caveat::Overturns::kAnything : Caveat::Overturns::kNothing, is_about_nodes};
  };
  using enum Doubt::About;
  switch (doubt.about) {
    case kConfig:
      return caveat("Kueue's configuration was not read, and its {} can matter here");
    case kQueues:
      return caveat("the queues, cohorts and flavors were not all read");
    case kRivals:
      return caveat("the Workloads that share its quota were not all read");
    case kNamespace:
      return caveat("its queue selects namespaces by labels that were not read");
    case kAdmissionCheck:
      return caveat("admission check {} would have to approve it");
    case kTopology:
      return caveat("Kueue places its pods by topology, and may preempt others for that");
    case kPodsNotReady:
      return caveat("Kueue admits nothing until the pods that it has admitted are ready");
    case kUnsettled:
      return caveat("Workloads would go on preempting each other");
    case kNodes:
      return caveat("the nodes and the pods on them were not all read", true);
    case kScheduler:
      return caveat("scheduler {} places its pods, by rules of its own", true);
    case kPodPreemption:
      return caveat("the scheduler may evict pods of a lower priority to make room", true);
    case kAutoscaler:
      return caveat("{} may add nodes", true);
  }
  return {};
}

}  // namespace runlens
