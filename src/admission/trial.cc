#include "admission/trial.h"

#include <algorithm>
#include <set>

#include "admission/victim_search.h"

namespace runlens {
namespace {

// A run can have a Workload for each pod or group, and then only those pods go with it.
bool BelongsTo(const Pod& pod, const Workload& workload, const Run& run) {
  if (run.workloads.size() == 1 || pod.annotations.Get("kueue.x-k8s.io/workload") == workload.name) return true;
  return pod.AnnotationOrLabel("kueue.x-k8s.io/pod-group-name") == workload.name ||
         std::ranges::count(workload.owners, pod.uid, &OwnerRef::uid) > 0;
}

// Returns the pods.
std::set<const Pod*> ReleasePodsOf(const std::vector<const Workload*>& departed, const Snapshot& snapshot,
                                   NodeRoom& room) {
  std::set<const Pod*> gone;
  for (const Workload* workload : departed) {
    const RunPtr run = snapshot.RunOf(*workload);
    if (run == nullptr) continue;
    for (const RunPod& member : run->pods) {
      const bool goes =
          BelongsTo(*member.pod, *workload, *run) || workload->annotations.Has("kueue.x-k8s.io/elastic-job");
      if (goes && gone.insert(member.pod.get()).second) room.Release(*member.pod);
    }
  }
  return gone;
}

// Whether the scheduler is trying to place it.
bool IsInLine(const RunPod& member, const Run& run) {
  return run.lifecycle <= Lifecycle::kWaiting && member.health == PodHealth::kUnbound && member.is_current &&
         member.pod->spec->scheduling_gates.empty();
}

bool SeesNodes(const Snapshot& snapshot) { return snapshot.WasRead(Kind::kNode) && snapshot.WasRead(Kind::kPod); }

std::vector<Text> FlavorsIn(const Labels& by_resource) {
  std::vector<Text> flavors;
  for (const auto& [resource, flavor] : by_resource) {
    if (std::ranges::count(flavors, flavor) == 0) flavors.push_back(flavor);
  }
  return flavors;
}

void AddDoubts(const std::vector<Doubt>& doubts, Prospect& prospect) {
  prospect.doubts.insert(prospect.doubts.end(), doubts.begin(), doubts.end());
}

// Kueue admits a Workload to a flavor with a topology only once it has found it nodes.
void RefuseForTopology(const Snapshot& snapshot, Prospect& prospect) {
  Standing& standing = prospect.standing;
  const PreemptionPolicy& policy = snapshot.Find<ClusterQueue>({}, standing.cluster_queue)->preemption;
  const bool may_make_room = Allows(policy.within_queue) || Allows(policy.reclaim_within_cohort);
  if (may_make_room && prospect.placement->outcome == Placement::Outcome::kNoRoom)
    prospect.doubts.push_back({Doubt::About::kTopology, {}, true});
  standing.state = Standing::State::kNoTopology;
  standing.grants.clear();
  standing.victims.clear();
}

}  // namespace

Trial::Trial(const Snapshot& snapshot, std::span<const Text> cluster_queues)
    : Trial(snapshot, Outlook(ReadQueueSystem(snapshot, cluster_queues))) {}

Trial::Trial(const Snapshot& snapshot, const Outlook& outlook) : snapshot_(&snapshot), simulator_(outlook.simulator()) {
  Follow(outlook.opening());
}

Prospect Trial::Submit(const Workload& workload, std::span<const PodSpecPtr> pods) {
  real_pods_[&workload].assign(pods.begin(), pods.end());
  without_topology_.erase(&workload);
  bool has_topologies = false;
  snapshot_->ForEachObject(Kind::kResourceFlavor, [&](const Object& flavor) {
    has_topologies = has_topologies || !As<ResourceFlavor>(&flavor)->topology.empty();
  });
  std::optional<Trial> before = has_topologies ? std::optional(*this) : std::nullopt;
  simulator_.Submit(workload);
  Follow({.decisions = simulator_.Schedule()});
  Prospect prospect = ProspectOf(workload);
  if (before && prospect.standing.state == Standing::State::kNoTopology) {
    *this = *std::move(before);
    without_topology_[&workload] = prospect;
  }
  return prospect;
}

Prospect Trial::SubmitPods(std::span<const PodSet> pod_sets) {
  Arrival& arrival = arrivals_.emplace_back(Arrival{nullptr, {}});
  for (const PodSet& set : pod_sets) arrival.parts.push_back({set, {}});
  Prospect prospect;
  Place(arrival, prospect);
  return prospect;
}

void Trial::End(std::span<const Workload* const> workloads) {
  for (const Workload* workload : workloads) simulator_.End(*workload);
  Follow({{workloads.begin(), workloads.end()}, simulator_.Schedule()});
}

void Trial::Depart(const Workload& workload) {
  std::erase_if(arrivals_, [&](const Arrival& arrival) { return arrival.workload == &workload; });
  if (workload.holds_quota()) departed_.push_back(&workload);
}

void Trial::Follow(const Round& round) {
  for (const Workload* workload : round.stopped) Depart(*workload);
  for (const auto& [action, workload, preemptor, grants] : round.decisions) {
    if (action == Decision::Action::kPreempted) {
      Depart(*workload);
      continue;
    }
    // The pods of the slice that it replaces are among its own.
    if (const Workload* replaced = ReplacedBy(*workload, *snapshot_)) Depart(*replaced);
    Arrival& arrival = arrivals_.emplace_back(Arrival{workload, {}});
    for (std::size_t i = 0; i < grants.size(); ++i)
      arrival.parts.push_back({PodsOf(*workload, i, grants[i].count), grants[i].flavors});
  }
}

PodSet Trial::PodsOf(const Workload& workload, std::size_t pod_set, std::int32_t count) const {
  PodSet pods = workload.pod_sets[pod_set];
  pods.count = count;
  const auto real = real_pods_.find(&workload);
  if (real != real_pods_.end() && pod_set < real->second.size()) pods.spec = real->second[pod_set];
  return pods;
}

std::vector<PodBatch> Trial::GroupsOf(const Arrival& arrival) const {
  std::vector<PodBatch> groups;
  groups.reserve(arrival.parts.size());
  for (const auto& [pods, flavors] : arrival.parts) groups.push_back(GroupOfPods(pods, FlavorsIn(flavors), *snapshot_));
  return groups;
}

std::vector<const Run*> Trial::Takers::AllRuns(const Snapshot& snapshot) const {
  std::vector<const Run*> all = runs;
  for (const Workload* workload : workloads) {
    const RunPtr run = snapshot.RunOf(*workload);
    if (run != nullptr && std::ranges::count(all, run.get()) == 0) all.push_back(run.get());
  }
  return all;
}

std::vector<PodRequests> Trial::PodsBefore(const Arrival& arrival) const {
  std::vector<PodRequests> pods;
  for (const Run* run : snapshot_->RunsWithUnboundPods()) {
    for (const RunPod& member : run->pods) {
      if (IsInLine(member, *run)) pods.push_back({&member.pod->spec->requests, 1});
    }
  }
  for (const Arrival& earlier : std::span(arrivals_.data(), &arrival)) {
    for (const Arrival::Part& part : earlier.parts) pods.push_back({&part.pods.spec->requests, part.pods.count});
  }
  return pods;
}

NodeRoom Trial::RoomFor(const Arrival& arrival, Takers& takers) const {
  NodeRoom room(*snapshot_);
  const std::set<const Pod*> gone = ReleasePodsOf(departed_, *snapshot_, room);
  for (const Run* run : snapshot_->RunsWithUnboundPods()) {
    std::int64_t placed = 0;
    for (const RunPod& member : run->pods) {
      if (IsInLine(member, *run) && !gone.contains(member.pod.get())) placed += room.Place(*member.pod->spec, 1);
    }
    if (placed > 0) takers.runs.push_back(run);
  }
  for (const Arrival& earlier : std::span(arrivals_.data(), &arrival)) {
    std::int64_t placed = 0;
    for (const PodBatch& group : GroupsOf(earlier)) placed += room.Place(group.spec, group.count);
    const bool is_observed = earlier.workload != nullptr && !real_pods_.contains(earlier.workload);
    if (is_observed && placed > 0) takers.workloads.push_back(earlier.workload);
  }
  return room;
}

void Trial::Place(const Arrival& arrival, Prospect& prospect) const {
  Placement& placement = prospect.placement.emplace();
  const std::vector<PodBatch> groups = GroupsOf(arrival);
  if (SeesNodes(*snapshot_) && HaveRoomToSpare(groups, PodsBefore(arrival), *snapshot_)) {
    placement.outcome = Placement::Outcome::kPlaced;
  } else if (SeesNodes(*snapshot_)) {
    Takers takers;
    NodeRoom room = RoomFor(arrival, takers);
    placement = PlacePods(groups, room, *snapshot_);
    if (placement.outcome == Placement::Outcome::kNoRoom) placement.takers = takers.AllRuns(*snapshot_);
  } else if (snapshot_->WasRead(Kind::kNode)) {
    // What no empty node could hold is known without the pods.
    for (std::size_t i = 0; i < groups.size(); ++i) {
      Placement at_best = PlaceOnEmptyNodes(groups[i], *snapshot_);
      at_best.pod_set = i;
      if (at_best.outcome != Placement::Outcome::kPlaced) placement = std::move(at_best);
    }
  }
  AddDoubts(DoubtsAbout(placement, groups, *snapshot_), prospect);
}

void Trial::CheckThatNodesCouldHold(const Workload& workload, Prospect& prospect) const {
  if (!snapshot_->WasRead(Kind::kNode)) return;
  for (std::size_t i = 0; i < workload.pod_sets.size(); ++i) {
    std::optional<Placement> best;
    PodBatch group;
    for (const std::vector<Text>& flavors : simulator_.FlavorChoices(workload, i)) {
      group = GroupOfPods(PodsOf(workload, i, PodsToAdmit(workload, workload.pod_sets[i])), flavors, *snapshot_);
      Placement placement = PlaceOnEmptyNodes(group, *snapshot_);
      if (!best || std::pair(placement.outcome, -placement.most) < std::pair(best->outcome, -best->most))
        best = std::move(placement);
      if (best->outcome == Placement::Outcome::kPlaced) break;
    }
    if (!best || best->outcome == Placement::Outcome::kPlaced) continue;
    AddDoubts(DoubtsAbout(*best, {&group, 1}, *snapshot_), prospect);
    best->pod_set = i;
    prospect.placement = std::move(best);
    return;
  }
}

Prospect Trial::ProspectOf(const Workload& workload) const {
  if (const auto refused = without_topology_.find(&workload); refused != without_topology_.end())
    return refused->second;
  return ProspectWith(simulator_.StandingOf(workload), workload);
}

Prospect Trial::ProspectAt(const QuotaTurn& turn, const Workload& workload) const {
  Trial later = *this;
  for (const Round& round : turn.rounds) later.Follow(round);
  return later.ProspectWith(turn.standing, workload);
}

Prospect Trial::ProspectWith(Standing standing, const Workload& workload) const {
  Prospect prospect{.standing = std::move(standing)};
  prospect.doubts = prospect.standing.doubts;
  const auto arrival = std::ranges::find(arrivals_, &workload, &Arrival::workload);
  if (arrival != arrivals_.end()) {
    Place(*arrival, prospect);
    const Placement& placement = *prospect.placement;
    const bool lacks_nodes =
        placement.outcome != Placement::Outcome::kPlaced && placement.outcome != Placement::Outcome::kUnknown;
    if (lacks_nodes && GroupsOf(*arrival)[placement.pod_set].is_placed_by_kueue)
      RefuseForTopology(*snapshot_, prospect);
  } else if (!prospect.standing.is_admitted() && !prospect.standing.can_never_be_admitted()) {
    CheckThatNodesCouldHold(workload, prospect);
  }
  return prospect;
}

}  // namespace runlens
