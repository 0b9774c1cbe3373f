#include "fit/rehearsal.h"
#include <algorithm>
#include <utility>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/words.h"
#include "fit/obstacles.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

// Of all the manifests. Each is admitted in a cycle of its own, and placed after all before it.
constexpr std::int64_t kMostSubmitted = 1000;

std::vector<PodSet> RealPodSets(const ShapedRun& pods, std::int32_t copies = 1) {
  std::vector<PodSet> sets;
  for (const ShapedPods& set : pods.sets) {
    sets.push_back(set.real);
    sets.back().count =
        static_cast<std::int32_t>(std::min<std::int64_t>(std::int64_t{set.real.count} * copies, INT32_MAX));
  }
  return sets;
}

// A file that has the list of namespaces was not saved for one of them.
bool MayLackPods(const Snapshot& snapshot) {
  const auto is_partial = [](const Coverage& coverage) {
    return coverage.collection.kind == Kind::kPod && coverage.may_be_partial;
  };
  return std::ranges::any_of(snapshot.coverage(), is_partial) && snapshot.Find<Namespace>({}, "kube-system") == nullptr;
}

void AddProspect(const Prospect& prospect, std::span<const PodSet> sets, const Snapshot& snapshot,
                 Assessment& assessment) {
  for (const auto& doubt : prospect.doubts) assessment.caveats.push_back(CaveatOf(doubt));
  if (!prospect.placement || prospect.placement->outcome == Placement::Outcome::kUnknown) return;
  std::optional<Obstacle> obstacle = ObstacleOnNodes(*prospect.placement, sets, snapshot);
  assessment.schedulable = !obstacle;
  if (!obstacle && MayLackPods(snapshot))
    assessment.caveats.push_back({"the input may lack other namespaces' pods, which would leave less room"});
  if (obstacle) assessment.Meet(*std::move(obstacle));
}

// Why Kueue's answer cannot be simulated at all.
std::optional<Phrase> FindUnknownQueue(const Text& ns, const Text& name, const Destination& destination) {
  const Snapshot& snapshot = destination.snapshot();
  const auto* stored = snapshot.Find<LocalQueue>(ns, name);
  const auto* queue = destination.Find<LocalQueue>(ns, name);
  constexpr Kind kKindsOfQuota[] = {Kind::kClusterQueue, Kind::kCohort, Kind::kResourceFlavor};
  const auto is_brought = [&](Kind kind) { return destination.BringsAny(kind); };
  if (std::ranges::any_of(kKindsOfQuota, is_brought) ||
      (queue != nullptr && (stored == nullptr || stored->cluster_queue != queue->cluster_queue)))
    return "the manifests change Kueue's queues, and only those in the cluster are simulated";
  if (queue == nullptr && !destination.KnowsAll(Kind::kLocalQueue, ns)) return Say("LocalQueue {} was not read", name);
  if (queue == nullptr || queue->state.is_stopped() || destination.KnowsAll(Kind::kClusterQueue)) return std::nullopt;
  return Say("its quota is in ClusterQueue {}, which was not read", queue->cluster_queue);
}

// What a user with rights in one namespace can still learn of the queue.
void AddLocalQueueState(const Text& ns, const Text& name, const Snapshot& snapshot, Assessment& assessment) {
  const auto* queue = snapshot.Find<LocalQueue>(ns, name);
  if (queue == nullptr || snapshot.WasRead(Kind::kClusterQueue) || !snapshot.WasRead(Kind::kWorkload, ns)) return;
  const Condition* active = queue->FindCondition("Active");
  if (active != nullptr && active->reason == "ClusterQueueIsInactive") {
    assessment.admitted = false;
    assessment.obstacle = {FitOutcome::kWaits, Cause::kClusterQueueInactive,
                           Say("ClusterQueue {} is inactive or stopped", queue->cluster_queue),
                           "It could start once an administrator has fixed or resumed the queue."};
    return;
  }
  assessment.evidence.push_back({Evidence::kWorkload, "LocalQueue",
                                 Say("{} has {} admitted and {} pending.", name,
                                     Count(std::ssize(snapshot.AdmittedByLocalQueue(ns, name)), "Workload"),
                                     snapshot.PendingIn(ns, name).size())});
}

// Its Workloads each fit the queue, but not all of them together.
bool ExceedsQueueInAll(const Standing& standing, std::int32_t workloads, const Snapshot& snapshot) {
  if (OffersChoiceOfFlavors(standing.cluster_queue, snapshot)) return false;
  return std::ranges::any_of(standing.fit.shortages, [&](const QuotaFit::Shortage& shortage) {
    return SaturatingMultiply(shortage.need, workloads) > shortage.maximum;
  });
}

// Both count from its admission, and tell when the manifests after it can start.
std::optional<std::int32_t> TimeLimitOf(const RunManifest& manifest) {
  const auto of_kueue = ParseInteger(manifest.labels.Get("kueue.x-k8s.io/max-exec-time-seconds"));
  const std::int64_t seconds = std::min(of_kueue.value_or(INT32_MAX), manifest.deadline_seconds.value_or(INT32_MAX));
  return seconds > 0 && seconds < INT32_MAX ? std::optional(static_cast<std::int32_t>(seconds)) : std::nullopt;
}

bool IsRunElsewhere(const RunManifest& manifest) {
  // Each kind's own controller has a name that ends so.
  const std::string_view by = manifest.managed_by;
  return !by.empty() && !by.ends_with("-controller") && !by.ends_with("-operator");
}

}  // namespace

Run RunOfManifest(const RunManifest& manifest) {
  return {.id = fmt::format("{}/{}/{}", manifest.ns, KindAsTyped(manifest.type, manifest.group), manifest.name),
          .ns = manifest.ns,
          .kind = manifest.type,
          .group = manifest.group,
          .name = manifest.name};
}

Rehearsal::Rehearsal(const Destination& destination, std::span<const Text> cluster_queues)
    : destination_(&destination), trial_(destination.snapshot(), cluster_queues), ledger_(destination) {}

Phrase Rehearsal::NameRunOf(const Workload& workload, const Run& run) const {
  const auto candidate = candidates_->runs.find(&workload);
  return candidate != candidates_->runs.end() ? NameRun(candidate->second, run)
                                              : runlens::NameRunOf(workload, run, destination_->snapshot());
}

const Workload& Rehearsal::NewWorkload(const Queueing& way, const RunManifest& manifest, const ShapedRun& pods) {
  Workload& workload = candidates_->workloads.emplace_back();
  workload.ns = manifest.ns;
  workload.name = manifest.name;
  workload.uid = fmt::format("manifest-{}", candidates_->workloads.size());
  workload.annotations = manifest.annotations;
  workload.local_queue = way.local_queue;
  workload.priority = way.priority;
  workload.priority_class = way.priority_class;
  workload.max_execution_seconds = TimeLimitOf(manifest);
  for (const ShapedPods& set : pods.sets) workload.pod_sets.push_back(set.charged);
  candidates_->runs[&workload] = RunOfManifest(manifest);
  return workload;
}

void Rehearsal::SubmitToNodes(const RunManifest& manifest, const ShapedRun& pods, Assessment& assessment) {
  const std::vector<PodSet> sets = RealPodSets(pods, manifest.workloads);
  AddProspect(trial_.SubmitPods(sets), sets, destination_->snapshot(), assessment);
}

// Whatever flavor it would get, and whatever that tolerates.
void Rehearsal::CheckThatANodeIsLargeEnough(const ShapedRun& pods, Assessment& assessment) const {
  std::vector<PodSet> sets = RealPodSets(pods);
  for (PodSet& set : sets) {
    PodSpec spec = *set.spec;
    spec.tolerations = {{.op = "Exists"}};
    set.spec = std::make_shared<PodSpec>(std::move(spec));
  }
  const Prospect prospect = Trial(trial_).SubmitPods(sets);
  if (prospect.placement->outcome == Placement::Outcome::kFitsNoNode && !AnyIsDecisive(prospect.doubts))
    AddProspect(prospect, sets, destination_->snapshot(), assessment);
}

void Rehearsal::SubmitToKueue(const Queueing& way, const RunManifest& manifest, ShapedRun& pods,
                              Assessment& assessment) {
  const Snapshot& snapshot = destination_->snapshot();
  const std::vector<PodSet> sets = RealPodSets(pods);
  std::vector<PodSpecPtr> specs;
  for (const PodSet& set : sets) specs.push_back(set.spec);
  const Run run = RunOfManifest(manifest);
  for (std::int32_t done = 0; done < manifest.workloads; ++done) {
    if (++submitted_ > kMostSubmitted) {
      assessment.caveats.push_back({Say("only the first {} Workloads of the manifests are simulated", kMostSubmitted),
                                    Caveat::Overturns::kAStart});
      assessment.schedulable.reset();
      return;
    }
    const Workload& workload = NewWorkload(way, manifest, pods);
    const Prospect prospect = trial_.Submit(workload, specs);
    const Standing& standing = prospect.standing;
    assessment.cluster_queue = standing.cluster_queue;
    assessment.admitted = standing.is_admitted();
    assessment.schedulable.reset();
    assessment.victims.insert(assessment.victims.end(), standing.victims.begin(), standing.victims.end());
    if (!standing.is_admitted()) {
      assessment.waiting = &workload;
      assessment.flavors.clear();
      assessment.Meet(ObstacleInQueue(workload, standing, *destination_,
                                      [&](const Workload& other) { return NameRunOf(other, run); }));
    }
    for (std::size_t i = 0; i < standing.grants.size() && standing.is_admitted(); ++i) {
      assessment.pods_admitted += pods.sets[i].real.count = standing.grants[i].count;
      if (done == 0) assessment.flavors.push_back(standing.grants[i].flavors);
    }
    // What is unknown of quota and nodes cannot help a run that does not get past its LocalQueue.
    if (standing.state != Standing::State::kNoLocalQueue && standing.state != Standing::State::kLocalQueueStopped)
      AddProspect(prospect, sets, snapshot, assessment);
    if (!assessment.obstacle) continue;
    Obstacle& obstacle = *assessment.obstacle;
    if (manifest.workloads == 1 || (done == 0 && obstacle.outcome == FitOutcome::kNever)) return;
    if (ExceedsQueueInAll(standing, manifest.workloads, snapshot)) {
      obstacle = {FitOutcome::kNever,
                  Cause::kExceedsMaxQuota,
                  Say("queue {} can never hold all {} of its replicas, and has room for {} now", standing.cluster_queue,
                      manifest.workloads, done),
                  {},
                  obstacle.resource};
    } else {
      obstacle.why = Say("{} of its {} replicas would start; for the next, {}", done, manifest.workloads, obstacle.why);
    }
    return;
  }
}

Assessment Rehearsal::SubmitBy(const Queueing& way, const RunManifest& manifest, ShapedRun pods) {
  Assessment assessment{.obstacle = way.obstacle,
                        .caveats = way.caveats,
                        .local_queue = way.local_queue,
                        .priority = way.priority,
                        .evidence = way.evidence};
  for (const ShapedPods& set : pods.sets) assessment.pods_wanted += std::int64_t{set.real.count} * manifest.workloads;
  if (assessment.obstacle || assessment.pods_wanted == 0) return assessment;
  assessment.caveats.insert(assessment.caveats.end(), pods.caveats.begin(), pods.caveats.end());
  if (way.local_queue.empty()) {
    if (!pods.pods_fail) SubmitToNodes(manifest, pods, assessment);
  } else if (pods.invalid) {
    assessment.obstacle = pods.invalid;
    if (!manifest.is_queued_as_pods) assessment.admitted = false;
    return assessment;
  } else if (std::optional<Phrase> unknown = FindUnknownQueue(manifest.ns, way.local_queue, *destination_)) {
    assessment.obstacle = {FitOutcome::kUnknown, Cause::kNone, *std::move(unknown)};
    AddLocalQueueState(manifest.ns, way.local_queue, destination_->snapshot(), assessment);
    CheckThatANodeIsLargeEnough(pods, assessment);
  } else {
    SubmitToKueue(way, manifest, pods, assessment);
  }

  ledger_.Release(assessment.victims);
  const bool gets_pods = way.local_queue.empty() || assessment.admitted == true;
  std::optional<Obstacle> refusal = pods.pods_fail ? pods.pods_fail : ledger_.Charge(manifest, pods.sets, gets_pods);
  if (!refusal) return assessment;
  // Pods that are never made reach no scheduler, so nothing that is unknown of nodes can help them.
  const bool is_final = refusal->outcome == FitOutcome::kNever;
  std::erase_if(assessment.caveats, [&](const Caveat& caveat) { return is_final || caveat.is_about_nodes; });
  if (is_final || (assessment.obstacle && assessment.obstacle->outcome == refusal->outcome))
    assessment.obstacle.reset();
  assessment.Meet(*std::move(refusal));
  if (gets_pods) assessment.schedulable = false;
  return assessment;
}

Assessment Rehearsal::Submit(const RunManifest& manifest) {
  const ShapedRun pods = ShapePods(manifest, *destination_);
  const Queueings queueings = FindQueueings(manifest, *destination_);
  std::vector<FitOutcome> others;
  for (const Queueing& way : std::span(queueings.ways).subspan(1))
    others.push_back(Rehearsal(*this).SubmitBy(way, manifest, pods).outcome());
  Assessment assessment = SubmitBy(queueings.ways.front(), manifest, pods);
  if (!others.empty()) {
    const bool agree = std::ranges::count(others, assessment.outcome()) == std::ssize(others);
    assessment.caveats.insert(assessment.caveats.begin(),
                              {queueings.doubt, agree ? Caveat::Overturns::kNothing : Caveat::Overturns::kAnything});
  }
  if (IsRunElsewhere(manifest))
    assessment.caveats.push_back(
        {Say("{} runs it, maybe in another cluster", manifest.managed_by), Caveat::Overturns::kAnything, true});
  if (!manifest.gang_queue.empty())
    assessment.caveats.push_back({Say("a gang scheduler's queue {} would have to admit it", manifest.gang_queue),
                                  Caveat::Overturns::kAStart, true});
  return assessment;
}

}  // namespace runlens
