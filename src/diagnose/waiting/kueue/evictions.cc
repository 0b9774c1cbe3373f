#include "diagnose/waiting/kueue/evictions.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/progress.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/queue_setup.h"
#include "diagnose/waiting/kueue/quota.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct Words {
  std::string_view reason;
  std::string_view words;
};

constexpr Words kEvictions[] = {
    {"PodsReadyTimeout", "its pods were not ready in time"},
    {"AdmissionCheck", "an admission check asked for a retry"},
    {"NodeFailures", "one of its nodes failed"},
    {"FlavorMigration", "it is moving to another flavor"},
    {"EvictedOnManagerCluster", "the manager cluster evicted it"},
};

constexpr Words kPreemptions[] = {
    {"InClusterQueue", "for its higher priority"},
    {"InCohortReclamation", "to take back quota that had been borrowed"},
    {"InCohortFairSharing", "for a fair share of the cohort"},
    {"InCohortReclaimWhileBorrowing", "for its higher priority in the cohort"},
};

std::string_view WordsFor(std::span<const Words> table, std::string_view reason, std::string_view fallback) {
  const auto row = std::ranges::find(table, reason, &Words::reason);
  return row == table.end() ? fallback : row->words;
}

// The message names the preemptor by UID only.
const Object* FindPreemptor(std::string_view message, const Snapshot& snapshot) {
  for (const std::string_view key : {"(UID: ", "JobUID: "}) {
    const std::string_view rest = After(message, key);
    if (const Object* object = snapshot.FindByUid(rest.substr(0, rest.find_first_of(",)")))) return object;
  }
  return nullptr;
}

// What can still be seen of the reason for an eviction.
void BlameEviction(const Applicant& applicant, const Condition& evicted, Verdict& verdict) {
  const Workload& workload = applicant.workload;
  if (evicted.reason == "NodeFailures") {
    const std::string_view named = Before(After(evicted.message, "node(s): "), ",");
    const Text node = workload.unhealthy_nodes.empty() ? Text(Trim(named)) : workload.unhealthy_nodes.front();
    if (!node.empty()) verdict.culprit = ReferToNode(node);
  }
  if (evicted.reason != "PodsReadyTimeout") return;
  std::vector<const Pod*> late;
  for (const RunPod& member : applicant.inquiry.run.pods) {
    const auto has_run = [](const ContainerStatus& status) { return IsSet(status.state.started_at); };
    if (std::ranges::none_of(member.pod->statuses, has_run)) late.push_back(member.pod.get());
  }
  if (late.size() == 1) {
    verdict.culprit = ReferTo(*late.front());
    verdict.evidence.push_back({Evidence::kPod, "Culprit", Say("{} never started", late.front()->name)});
  } else if (applicant.inquiry.run.pods.empty()) {
    verdict.evidence.push_back({Evidence::kPod, "Its pods", "They are gone, so nothing says which one was late."});
  }
}

}  // namespace

std::optional<Verdict> IsBeingEvicted(const Applicant& applicant) {
  const Workload& workload = applicant.workload;
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const Condition* evicted = workload.TrueCondition("Evicted");
  if (evicted == nullptr) return std::nullopt;
  const Condition* requeued = workload.FindCondition("Requeued");
  const bool backs_off = workload.requeue_at > snapshot.now() || (requeued != nullptr && requeued->status == "False");
  if (!workload.holds_quota() && !backs_off) return std::nullopt;
  if (evicted->reason == "Preempted") return WasPreempted(applicant);
  if (evicted->reason.view().ends_with("QueueStopped")) {
    if (std::optional<Verdict> stopped = LocalQueueIsUnusable(applicant)) return stopped;
    if (std::optional<Verdict> stopped = ClusterQueueIsUnusable(applicant)) return stopped;
  }

  std::int64_t times = 0;
  for (const EvictionCount& count : workload.evictions) times += count.reason == evicted->reason ? count.count : 0;
  const std::string how_often = times > 1 ? fmt::format(" {} times", times) : "";
  const std::string_view why = WordsFor(kEvictions, evicted->reason, evicted->reason);
  std::string then = workload.holds_quota() ? "its pods are stopping" : "it is kept out of the queue for now";
  if (workload.requeue_at > snapshot.now())
    then = "it rejoins the queue in " + FormatRoughly(workload.requeue_at - snapshot.now());
  Verdict verdict = WaitVerdict(applicant.inquiry, Cause::kEvicted, Say("evicted{}: {}", how_often, why), "backing off",
                                Say("Kueue evicted it{} because {}, and {}", how_often, why, then));
  BlameEviction(applicant, *evicted, verdict);
  verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(evicted->message)});
  verdict.next_steps.emplace_back("Kueue retries it automatically, with no need to submit it again.");
  if (evicted->reason == "PodsReadyTimeout") {
    verdict.next_steps.emplace_back("Ask again while its pods start, to see what delays them:");
    verdict.next_steps.push_back(RunlensCommand("why", applicant.inquiry.run, snapshot));
  }
  return verdict;
}

std::optional<Verdict> WasPreempted(const Applicant& applicant) {
  const Workload& workload = applicant.workload;
  const Run& run = applicant.inquiry.run;
  const Snapshot& snapshot = applicant.inquiry.snapshot;
  const Condition* evicted = workload.TrueCondition("Evicted");
  if (evicted == nullptr || evicted->reason != "Preempted") return std::nullopt;
  const Object* preemptor = FindPreemptor(evicted->message, snapshot);
  Phrase by = applicant.inquiry.surroundings.order().SeesAllOf(applicant.cluster_queue_name)
                  ? "a run that no longer exists"
                  : "a run that was not read";
  if (preemptor != nullptr) by = NameRunOf(*preemptor, run, snapshot);
  Verdict verdict{.cause = Cause::kPreempted, .reason = Say("preempted by {}{}", by, applicant.PlaceAside())};
  if (preemptor != nullptr) verdict.culprit = *by.Find<Reference>();
  if (applicant.inquiry.is_brief()) return verdict;

  const Condition* preempted = workload.TrueCondition("Preempted");
  const std::string_view why = WordsFor(kPreemptions, preempted == nullptr ? "" : preempted->reason.view(), "");
  const std::string place = applicant.Place();
  Phrase now = "waits again";
  if (!place.empty())
    now = Restrict(Say("is now {} in queue {}", place, applicant.NameQueue()),
                   {.topic = Restricted::Topic::kQuota, .otherwise = "waits again"});
  if (workload.holds_quota()) now = "its pods are stopping";
  verdict.summary = Say("{} was preempted{} by {}{}{}, and {}.", NameItself(run), Ago(evicted->changed_at, snapshot),
                        by, why.empty() ? "" : " ", why, now);
  if (const auto* winner = As<Workload>(preemptor)) {
    verdict.evidence.push_back({Evidence::kWorkload, "Priorities",
                                Restrict(Say("{} has {}, and this run {}", by, winner->priority, workload.priority),
                                         {Restricted::Topic::kRuns, {winner->ns}})});
  }
  if (run.kind == "PodGroup" || run.kind == "Pod") {
    verdict.summary = Say("{} was preempted{} by {}, and Kueue deletes the pods of such a run.", NameItself(run),
                          Ago(evicted->changed_at, snapshot), by);
    if (CountPresent(run) < run.pods_wanted) {
      verdict.next_steps.emplace_back("Nothing replaces them: submit them again, and the run is queued again.");
      return verdict;
    }
  }
  verdict.next_steps.emplace_back("Kueue requeues it automatically, with no need to submit it again.");
  if (workload.holds_quota()) return verdict;
  Verdict obstacle = ExplainQuota(applicant);
  verdict.evidence.push_back({Evidence::kQueue, "Waiting now", obstacle.reason, Evidence::kOwnNamespace});
  std::ranges::move(obstacle.evidence, std::back_inserter(verdict.evidence));
  std::ranges::move(obstacle.next_steps, std::back_inserter(verdict.next_steps));
  verdict.errors = std::move(obstacle.errors);
  return verdict;
}

}  // namespace runlens
