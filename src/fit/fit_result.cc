#include "fit/fit_result.h"
#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include "base/text/wording.h"
#include "diagnose/words.h"
#include "fit/whole_runs.h"
#include "forecast/forecast.h"
#include "model/namespace.h"

namespace runlens {

namespace {

// Each takes some dozens of simulations.
constexpr int kMostRunsWithChanges = 10;

// Those of every LocalQueue that a run could be moved to.
std::vector<Text> ClusterQueuesOf(const std::vector<RunManifest>& runs, const Destination& destination) {
  std::set<Text> names{Text()};  // No queue has this name, and none at all would stand for every queue.
  for (const RunManifest& run : runs) {
    for (const LocalQueue* queue : destination.AllIn<LocalQueue>(run.ns)) names.insert(queue->cluster_queue);
  }
  return {names.begin(), names.end()};
}

std::optional<Obstacle> FindMissingNamespace(const Text& ns, const Destination& destination) {
  // A file can have some namespaces only, but then not that of every cluster.
  const bool knows_all =
      destination.KnowsAll(Kind::kNamespace) && destination.Find<Namespace>({}, "kube-system") != nullptr;
  if (!knows_all || destination.Find<Namespace>({}, ns) != nullptr) return std::nullopt;
  return Obstacle{FitOutcome::kNever, Cause::kInvalidSpec, Say("there is no namespace {}", ns),
                  "Create it, or give its manifest too."};
}

Phrase AsSentence(const Phrase& clause) {
  const Phrase capital = clause.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
    if (&span != clause.spans().data() || !span.is_plain() || span.text.starts_with("runlens")) return std::nullopt;
    return static_cast<char>(std::toupper(static_cast<unsigned char>(span.text.front()))) + span.text.substr(1);
  });
  return Say("{}.", capital);
}

// "would wait: it needs 8 GPUs, and queue vision has 4 free", if none of the caveats matters.
Phrase SayLikely(const Assessment& assessment, const FitResult& result, const Rehearsal& rehearsal) {
  const Phrase victims = assessment.victims.empty() ? "" : NameVictims(assessment, result.run, rehearsal);
  if (const std::optional<Obstacle>& obstacle = assessment.obstacle) {
    if (obstacle->outcome == FitOutcome::kUnknown) return Say("may or may not start: {}", obstacle->why);
    const Phrase admitted = assessment.admitted != true
                                ? ""
                                : Say("queue {} would admit it{}, but ", assessment.cluster_queue,
                                      victims.empty() ? "" : Say(" and preempt {}", victims));
    return Say("would {}: {}{}", obstacle->outcome == FitOutcome::kNever ? "never start" : "wait", admitted,
               obstacle->why);
  }
  if (assessment.pods_wanted == 0) return "would create no pods";
  if (assessment.local_queue.empty() && !assessment.schedulable) return "would start as soon as the nodes have room";
  if (assessment.local_queue.empty())
    return Say("would start now: the nodes have room for {}",
               assessment.pods_wanted == 1 ? "its pod" : fmt::format("its {} pods", assessment.pods_wanted));
  std::set<std::string> flavors;
  for (const auto& [resource, flavor] : result.flavors) flavors.insert(flavor.str());
  return Say("would start now{} in queue {}{}{}",
             assessment.pods_admitted < assessment.pods_wanted
                 ? Say(" with {} of its {} pods", assessment.pods_admitted, assessment.pods_wanted)
                 : "",
             assessment.cluster_queue,
             flavors.empty() ? ""
                             : Say(", on flavor{} {}", flavors.size() > 1 ? "s" : "",
                                   ListInWords({flavors.begin(), flavors.end()})),
             victims.empty() ? "" : Say(", by preempting {}", victims));
}

void AddFlavors(const RunManifest& manifest, const Assessment& assessment, FitResult& result) {
  Resources most;
  for (std::size_t i = 0; i < assessment.flavors.size(); ++i) {
    const PodSet& set = manifest.pod_sets[i].set;
    result.flavors_by_set.emplace_back(set.name, assessment.flavors[i]);
    for (const auto& [resource, flavor] : assessment.flavors[i]) {
      const Amount asked = SaturatingMultiply(set.spec->requests.Get(resource), set.count);
      if (result.flavors.Has(resource) && asked <= most.Get(resource)) continue;
      result.flavors[resource] = flavor;
      most[resource] = asked;
    }
  }
}

void AddVictims(const Assessment& assessment, const Rehearsal& rehearsal, FitResult& result) {
  std::map<Text, Reference> by_id;
  for (const Workload* victim : assessment.victims) {
    Reference run = *rehearsal.NameRunOf(*victim, result.run).Find<Reference>();
    if (run.run_id.empty()) run.run_id = fmt::format("{}/workload/{}", run.ns, run.name);
    by_id.emplace(run.run_id, run);
  }
  for (const auto& [id, run] : by_id) result.victims.push_back(run);
}

FitResult ResultOf(const RunManifest& manifest, const Assessment& assessment, const Rehearsal& rehearsal) {
  FitResult result{.run = RunOfManifest(manifest),
                   .outcome = assessment.outcome(),
                   .admitted = assessment.admitted,
                   .schedulable = assessment.schedulable,
                   .local_queue = assessment.local_queue,
                   .cluster_queue = assessment.cluster_queue,
                   .pods_wanted = assessment.pods_wanted};
  AddFlavors(manifest, assessment, result);
  AddVictims(assessment, rehearsal, result);
  const Caveat* decisive = nullptr;
  std::set<std::string> told;
  for (const Caveat& caveat : assessment.caveats) {
    if (told.insert(caveat.text.ToString()).second) result.unknowns.push_back(AsSentence(caveat.text));
    if (!assessment.IsOverturnedBy(caveat)) continue;
    if (decisive == nullptr) decisive = &caveat;
    (caveat.is_about_nodes ? result.schedulable : result.admitted).reset();
    if (assessment.local_queue.empty()) result.schedulable.reset();
  }
  if (result.admitted) result.pods_admitted = assessment.pods_admitted;

  Verdict& verdict = result.verdict;
  verdict.evidence = assessment.evidence;
  const Phrase likely = SayLikely(assessment, result, rehearsal);
  if (decisive != nullptr && assessment.likely_outcome() != FitOutcome::kUnknown) {
    verdict.summary = Say("{} may or may not start: {}.", NameItself(result.run), decisive->text);
    verdict.evidence.insert(verdict.evidence.begin(), {Evidence::kOwner, "Otherwise", Say("It {}.", likely)});
  } else {
    verdict.summary = Say("{} {}.", NameItself(result.run), likely);
    if (assessment.obstacle) verdict.cause = assessment.obstacle->cause;
  }
  if (assessment.obstacle && !assessment.obstacle->advice.empty())
    verdict.next_steps.emplace_back(assessment.obstacle->advice);
  if (rehearsal.destination().snapshot().FindRunById(result.run.id) != nullptr)
    verdict.evidence.push_back(
        {Evidence::kOwner, "Name", "A run with this name already exists. This one is simulated as an additional run."});
  return result;
}

}  // namespace

std::vector<FitResult> FitManifests(const ManifestSet& manifests, const Snapshot& snapshot, const Clues& clues) {
  const Destination destination(snapshot, manifests.others);
  std::vector<RunManifest> runs = JoinPodGroups(manifests.runs);
  Rehearsal rehearsal(destination, ClusterQueuesOf(runs, destination));
  std::vector<FitResult> results;
  int with_changes = 0;
  for (RunManifest& manifest : runs) {
    ApplyRuntime(manifest, destination);
    std::optional<Obstacle> missing = FindMissingNamespace(manifest.ns, destination);
    if (!missing) missing = FindMissingPart(manifest, destination);
    if (missing) {
      results.push_back(ResultOf(manifest, {.obstacle = missing}, rehearsal));
      continue;
    }
    const std::optional<Rehearsal> before =
        with_changes < kMostRunsWithChanges ? std::optional(rehearsal) : std::nullopt;
    const Assessment assessment = rehearsal.Submit(manifest);
    FitResult& result = results.emplace_back(ResultOf(manifest, assessment, rehearsal));
    // A later replica's start is not the run's.
    if (before && result.outcome == FitOutcome::kWaits && assessment.waiting != nullptr &&
        assessment.pods_admitted == 0)
      result.expected_start = ExpectStarts(rehearsal.trial(), snapshot, clues, {&assessment.waiting, 1}).front();
    if (before && assessment.obstacle && assessment.obstacle->outcome != FitOutcome::kUnknown) {
      result.changes = FindChanges(manifest, assessment, *before);
      ++with_changes;
    }
  }
  return results;
}

}  // namespace runlens
