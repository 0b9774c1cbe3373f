#include "diagnose/openrl_verdict.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/failed/failure.h"
#include "diagnose/waiting/nodes/scheduling.h"
#include "diagnose/waiting/waiting.h"
#include "diagnose/words.h"
#include "inventory/openrl_lifecycle.h"
#include "inventory/pod_health.h"
#include "model/openrl.h"

namespace runlens {
namespace {

// Why OpenRL's scheduler has not placed a worker.
struct PlacementRule {
  std::string_view fragment;  // Of the condition's reason and message.
  Cause cause;
  std::string_view predicate;
  std::string_view advice;
};

constexpr std::string_view kMendTheTemplate =
    "Whoever runs OpenRL must fix its worker settings. Then create the model again.";
constexpr std::string_view kAskForLess =
    "Add a node with larger GPUs for OpenRL, or use a smaller model or fewer GPUs.";
constexpr std::string_view kFreeAGpu =
    "It needs another run to end, or one more GPU on a node that is enabled for OpenRL.";

// First match wins. The reason is WaitingForCapacity even where the message says that no node could ever do.
constexpr PlacementRule kPlacementRules[] = {
    {"InvalidSpec", Cause::kStartFailed, "has an invalid spec", kMendTheTemplate},
    {"InvalidTemplate", Cause::kStartFailed, "has an invalid pod template", kMendTheTemplate},
    {"TemplateError", Cause::kStartFailed, "has an invalid pod template", kMendTheTemplate},
    {"PodConflict", Cause::kStartFailed, "finds its pod's name taken", "Delete the pod that is in the way."},
    {"PodFailed", Cause::kUnknown, "failed, and its pod was not found",
     "A log store (Loki, Cloud Logging) may still have its output: see --log-store."},
    {"no enabled node accepts", Cause::kNodeSelectorUnmatched, "has no node that is enabled for its role",
     "Label a node with GPUs openrl.io/enabled=true. One that is also labelled openrl.io/trainer or "
     "openrl.io/sampler takes only that role."},
    {"NoCapacity", Cause::kInsufficientResources, "needs more than any enabled node offers", kAskForLess},
    {"WaitingForPredecessorClaim", Cause::kQueued, "waits for its last claim to be deleted", ""},
    {"SeatLost", Cause::kQueued, "lost its place on a GPU, and is being placed again", ""},
    {"WaitingForCapacity", Cause::kInsufficientResources, "finds no GPU free", kFreeAGpu},
    {"Unschedulable", Cause::kInsufficientResources, "has a pod that no node can take", kFreeAGpu},
    {"Unsatisfiable", Cause::kInsufficientResources, "has a request that no node can satisfy", kAskForLess},
};

const Condition* RefusalOf(const OpenRlWorkload& workload) {
  const Condition* placed = workload.FindCondition("Placed");
  return placed == nullptr || placed->is_true() ? nullptr : placed;
}

// "WaitingForCapacity: a pool fits...". Empty if the scheduler has said nothing.
std::string SchedulerWords(const OpenRlWorkload& workload) {
  const Condition* refusal = RefusalOf(workload);
  // The condition of a worker that once waited is not taken back when its pod fails.
  if (refusal == nullptr || workload.reason == "PodFailed") return workload.reason.str();
  const std::string_view message = refusal->message.empty() ? workload.reason : refusal->message;
  if (message.starts_with(refusal->reason.view())) return std::string(message);
  return message.empty() ? refusal->reason.str() : fmt::format("{}: {}", refusal->reason, message);
}

const PlacementRule* FindPlacementRule(std::string_view words) {
  const auto* rule =
      std::ranges::find_if(kPlacementRules, [&](const auto& row) { return Contains(words, row.fragment); });
  return rule == std::end(kPlacementRules) ? nullptr : rule;
}

std::string NameWorker(const OpenRlWorkload& workload, const Run& run) {
  if (workload.role.empty()) return "worker " + workload.name.str();
  const bool is_alone = std::ranges::count(OpenRlWorkloadsOf(run), workload.role, &OpenRlWorkload::role) == 1;
  return fmt::format("{} {}", is_alone ? "its" : "a", workload.role);
}

void AddPlacementEvidence(const Inquiry& inquiry, const OpenRlWorkload& workload, Verdict& verdict) {
  if (inquiry.is_brief()) return;
  const std::string devices = Count(std::max(workload.devices_wanted, 1), "GPU");
  verdict.evidence.push_back(
      {Evidence::kWorkload, "Workload",
       Say("{} is {}. It asks for {}{}.", workload.name, workload.phase.empty() ? "new" : workload.phase, devices,
           workload.memory.empty() ? "" : " with " + workload.memory.str())});
  if (const std::string words = SchedulerWords(workload); !words.empty()) {
    verdict.evidence.push_back({Evidence::kWorkload, "OpenRL says", Cite(words)});
  }
  verdict.next_steps.emplace_back(Kubectl("describe", kOpenRlWorkloads, workload.name, workload.ns));
}

// The cluster's own scheduler knows of taints, selectors and volumes, which OpenRL only quotes.
std::optional<Verdict> PodIsKeptOff(Inquiry& inquiry, const OpenRlWorkload& workload) {
  const RunPod* member = PodOf(workload, inquiry.run);
  if (member == nullptr || member->health != PodHealth::kUnbound) return std::nullopt;
  std::optional<Verdict> verdict = PodsAreUnscheduled(inquiry);
  const bool says_more = verdict && verdict->cause != Cause::kQueued && verdict->cause != Cause::kInsufficientResources;
  return says_more ? verdict : std::nullopt;
}

Verdict WorkerHasFailed(Inquiry& inquiry, const OpenRlWorkload& workload) {
  const PlacementRule* rule = FindPlacementRule(SchedulerWords(workload));
  const std::string worker = NameWorker(workload, inquiry.run);
  const Time at = RefusalOf(workload) == nullptr ? Time{} : RefusalOf(workload)->changed_at;
  Phrase reason = Say("{} {}", worker, rule == nullptr ? "failed" : rule->predicate);
  Cause cause = rule == nullptr ? Cause::kUnknown : rule->cause;
  const std::optional<Verdict> kept_off = PodIsKeptOff(inquiry, workload);
  if (kept_off) {
    cause = kept_off->cause;
    reason = Say("{} has no node: {}", worker, kept_off->reason);
  }
  const bool was_given_up = cause != Cause::kUnknown && cause != Cause::kStartFailed;
  // The time of that condition is when the wait began, not when it was given up.
  Verdict verdict = was_given_up ? FailureVerdict(inquiry, cause, Say("never placed: {}", reason),
                                                  Say("OpenRL gave up placing it; {}", reason))
                                 : FailureVerdict(inquiry, cause, reason, reason, at);
  if (kept_off) {
    verdict.culprit = kept_off->culprit;
    verdict.evidence = kept_off->evidence;
  } else if (rule != nullptr && !rule->advice.empty()) {
    verdict.next_steps.emplace_back(rule->advice);
  }
  AddPlacementEvidence(inquiry, workload, verdict);
  return verdict;
}

bool HasServedWorkerSince(Time since, const Snapshot& snapshot) {
  bool has_served = false;
  snapshot.ForEachObject(Kind::kOwner, [&](const Object& object) {
    const OpenRlWorkload* other = AsOpenRlWorkload(&object);
    has_served |= other != nullptr && other->created_at > since && !other->phase.empty();
  });
  return has_served;
}

Verdict WorkerWaits(Inquiry& inquiry, const OpenRlWorkload& workload) {
  const PlacementRule* rule = FindPlacementRule(SchedulerWords(workload));
  std::optional<Verdict> verdict = PodIsKeptOff(inquiry, workload);
  if (!verdict && rule == nullptr) verdict = PodsAreUnscheduled(inquiry);
  if (!verdict) {
    const Phrase reason =
        Say("{} {}", NameWorker(workload, inquiry.run), rule == nullptr ? "is not placed yet" : rule->predicate);
    verdict = {.cause = rule == nullptr ? Cause::kQueued : rule->cause, .reason = reason};
    verdict->summary = Say("{} is waiting to be placed{}: {}.", NameItself(inquiry.run),
                           Since(workload.created_at, inquiry.snapshot), reason);
    if (rule != nullptr && !rule->advice.empty()) {
      verdict->next_steps = {rule->advice, "OpenRL gives up on a worker that is unplaced for 15 minutes, by default."};
    }
    if (!inquiry.is_brief() && workload.phase.empty() && inquiry.snapshot.now() - workload.created_at > 1min) {
      verdict->next_steps = {HasServedWorkerSince(workload.created_at, inquiry.snapshot)
                                 ? "OpenRL's scheduler has not looked at it, although it has looked at newer workers."
                                 : "OpenRL's scheduler has looked at no worker since, and may be down."};
    }
  }
  AddPlacementEvidence(inquiry, workload, *verdict);
  return *std::move(verdict);
}

std::optional<Verdict> ExplainFailedWorkers(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  for (const OpenRlWorkload* workload : OpenRlWorkloadsOf(run)) {
    const RunPod* member = PodOf(*workload, run);
    if (workload->has_failed() && (member == nullptr || !IsFailing(member->health))) {
      return WorkerHasFailed(inquiry, *workload);
    }
  }
  return std::nullopt;
}

std::optional<Verdict> ExplainUnplacedWorkers(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  std::vector<const OpenRlWorkload*> unplaced = OpenRlWorkloadsOf(run);
  std::erase_if(unplaced, [&](const OpenRlWorkload* workload) {
    const RunPod* member = PodOf(*workload, run);
    const bool has_pod = member != nullptr && member->is_current;
    return workload->is_stopped() || !(has_pod ? member->pod->node : workload->node).empty();
  });
  // One that was refused says more than one that is yet to be tried.
  std::ranges::stable_partition(unplaced,
                                [](const auto* w) { return FindPlacementRule(SchedulerWords(*w)) != nullptr; });
  if (!unplaced.empty()) {
    Verdict verdict = WorkerWaits(inquiry, *unplaced.front());
    if (unplaced.size() > 1) {
      verdict.evidence.push_back(
          {Evidence::kWorkload, "Unplaced", Say("{} of its {} workers.", unplaced.size(), run.pods_wanted)});
    }
    return verdict;
  }
  if (std::ranges::any_of(run.pods, &RunPod::is_current)) return std::nullopt;
  Verdict verdict = WaitVerdict(inquiry, Cause::kQueued, "it has no workers yet", "waiting for its workers",
                                Say("its client is connected, but namespace {} has no Workload for it", run.ns));
  verdict.next_steps = {
      "OpenRL's API server makes the Workloads, and its log says if it could not. If they are in another namespace, "
      "name that with --openrl-namespace."};
  return verdict;
}

Verdict ExplainUnseenWorkers(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  Verdict verdict{.reason = "its client is connected; its workers were not read"};
  if (OpenRlWorkloadsOf(run).empty()) {
    verdict.errors = {"OpenRL's Workloads were not listed, so the state of its workers is not known"};
  } else {
    const bool sees_pods = inquiry.snapshot.WasRead(Kind::kPod, run.ns);
    verdict.reason = Say("{} placed; {}", Count(run.pods_wanted, "worker"),
                         sees_pods ? "it has no pod yet" : "its pods were not read");
  }
  const std::string_view state = run.lifecycle == Lifecycle::kPlaced ? "starting" : "active";
  verdict.summary = Say("{} is {}: {}.", NameItself(run), state, verdict.reason);
  return verdict;
}

Verdict ExplainEndOfOpenRlRun(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const OpenRlRecord* record = RecordOf(run);
  Verdict verdict{.cause = run.outcome == Run::Outcome::kSucceeded ? Cause::kNone : Cause::kStopped};
  if (record != nullptr && !record->is_open()) {
    verdict.reason = verdict.cause == Cause::kNone ? "completed" : "its status is " + Cite(record->client_status);
  } else if (!OpenRlWorkloadsOf(run).empty()) {
    verdict.reason = verdict.cause == Cause::kNone ? "its workers succeeded" : "its workers are being deleted";
  } else {
    verdict.reason = "its client left without completing it";
    verdict.evidence.push_back(
        {Evidence::kOwner, "Client", "None of its sessions has sent a heartbeat in two minutes."});
    verdict.next_steps = {
        {"OpenRL deletes unused workers, and with them any sign of a failure. A log store keeps their lines:",
         Lasts::kUntilStored},
        RunlensCommand("logs", run, inquiry.snapshot) + " --log-store loki:URL"};
  }
  if (run.gpus_held > 0) verdict.reason += "; still holds " + Count(run.gpus_held, "GPU");
  verdict.summary = Say("{} ended{}: {}.", NameItself(run), Ago(run.completed_at, inquiry.snapshot), verdict.reason);
  return verdict;
}

std::vector<Phrase> NameOtherTenants(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const std::vector<const OpenRlWorkload*> workloads = OpenRlWorkloadsOf(run);
  if (workloads.empty() && run.pods.empty()) return {};
  const Object* worker = workloads.empty() ? static_cast<const Object*>(run.pods.front().pod.get()) : workloads.front();
  std::vector<Phrase> names;
  for (const RunPtr& other : inquiry.snapshot.RunsOf(*worker)) {
    if (other->id != run.id) names.emplace_back(TitleOf(*other), ReferTo(*other));
  }
  return names;
}

}  // namespace

std::optional<Verdict> ExplainOpenRlRun(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (!IsDescribedByOpenRl(run)) return std::nullopt;
  if (run.lifecycle == Lifecycle::kEnded) return ExplainEndOfOpenRlRun(inquiry);
  if (run.lifecycle == Lifecycle::kFailed) return ExplainFailedWorkers(inquiry);
  if (run.lifecycle == Lifecycle::kWaiting) return ExplainUnplacedWorkers(inquiry);
  if (std::ranges::none_of(run.pods, &RunPod::is_current)) return ExplainUnseenWorkers(inquiry);
  return std::nullopt;
}

void AddOpenRlContext(const Inquiry& inquiry, Verdict& verdict) {
  const OpenRlRecord* record = RecordOf(inquiry.run);
  if (record == nullptr || inquiry.run.lifecycle == Lifecycle::kEnded) return;
  if (!record->has_live_session) {
    verdict.reason += "; its client is gone";
    verdict.evidence.push_back(
        {Evidence::kOwner, "Client",
         "It has no live session. OpenRL deletes workers that no client uses in about two minutes."});
  }
  if (inquiry.is_brief() || !record->shares_workers()) return;
  if (const std::vector<Phrase> others = NameOtherTenants(inquiry); !others.empty()) {
    verdict.evidence.push_back(
        {Evidence::kWorkload, "Shared with", Say("Its workers also serve {}.", Phrase::List(others))});
  }
}

}  // namespace runlens
