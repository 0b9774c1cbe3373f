#include "diagnose/settled.h"

#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/progress.h"
#include "diagnose/waiting/nodes/volumes.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

constexpr Duration kLongSilence = 15min;
constexpr std::size_t kPodsListenedTo = 8;

// Often only rank 0 prints, so silence counts only when it is everyone's.
Phrase DescribeSilence(Inquiry& inquiry, Verdict& verdict) {
  std::size_t running = 0;
  Time last_sound;
  bool has_heard_all = true;
  for (const RunPod& member : inquiry.run.pods) {
    if (!member.is_current || member.health != PodHealth::kRunning || ++running > kPodsListenedTo) continue;
    for (const Container& container : member.pod->spec->containers) {
      const ContainerStatus* status = member.pod->FindStatus(container.name);
      if (container.role != Container::Role::kMain || status == nullptr || !status->state.is_running()) continue;
      if (inquiry.snapshot.now() - status->state.started_at < kLongSilence) return {};
      const LogReading* reading =
          inquiry.Read({.pod = member.pod, .container = container.name, .last_line_only = true});
      has_heard_all &= reading != nullptr && reading->error.empty();
      if (reading == nullptr) continue;
      if (!reading->error.empty() && verdict.errors.empty()) {
        verdict.errors.push_back("could not tell whether it still prints: " + reading->error);
      }
      last_sound = std::max({last_sound, reading->last_line_at, status->state.started_at});
    }
  }
  const Duration silence = inquiry.snapshot.now() - last_sound;
  if (!has_heard_all || !IsSet(last_sound) || silence < kLongSilence) return {};
  const std::string who = running > kPodsListenedTo ? fmt::format("its first {} pods have", kPodsListenedTo) : "it has";
  return Say(", but {} printed nothing for {}", who, FormatRoughly(silence));
}

// A pipe to tee, or a script without `set -e`, turns a crash into exit 0.
void AddHiddenFailure(Inquiry& inquiry, Verdict& verdict) {
  std::size_t asked = 0;
  for (const RunPod& member : inquiry.run.pods) {
    for (const Container& container : member.pod->spec->containers) {
      if (member.health != PodHealth::kSucceeded || container.role != Container::Role::kMain ||
          ++asked > kPodsListenedTo)
        continue;
      const LogReading* log = inquiry.Read({.pod = member.pod, .container = container.name});
      if (log == nullptr || !log->finding || !log->finding->is_fatal || log->finding->role != LogFinding::Role::kRoot ||
          !verdict.evidence.empty())
        continue;
      verdict.evidence = {
          {Evidence::kLog, "But its log ends in", QuoteLog(log->finding->line, *member.pod, container.name)}};
      verdict.next_steps = {"If that is a real failure, a pipe or a script hid its exit code: use set -eo pipefail."};
    }
  }
}

struct Deactivation {
  std::string_view reason_ending;
  std::string_view how;
  std::string_view advice;
};

constexpr Deactivation kDeactivations[] = {
    {"MaximumExecutionTimeExceeded", "by Kueue at its time limit",
     "Raise its time limit, or it will be stopped again."},
    {"RequeuingLimitExceeded", "by Kueue after too many evictions", "Find out why its pods were not ready in time."},
    {"AdmissionCheck", "by Kueue, as an admission check rejected it", "It will be checked again once it is active."},
    {"", "by a user", ""},
};

Verdict ExplainDeactivated(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Workload& workload = **std::ranges::find(run.workloads, false, &Workload::active);
  const Condition* evicted = workload.TrueCondition("Evicted");
  if (evicted == nullptr) evicted = workload.TrueCondition("DeactivationTarget");
  const auto rejected =
      std::ranges::find_if(workload.checks, [](const CheckState& c) { return c.state == "Rejected"; });
  std::string_view reason = evicted != nullptr && evicted->reason != "AdmissionCheck" ? evicted->reason.view() : "";
  if (rejected != workload.checks.end()) reason = "AdmissionCheck";
  const Deactivation& row =
      *std::ranges::find_if(kDeactivations, [&](const Deactivation& d) { return reason.ends_with(d.reason_ending); });

  Verdict verdict{.cause = Cause::kDeactivated, .reason = Say("deactivated {}", row.how)};
  verdict.summary = Say("{} was deactivated{} {}.", NameItself(run), Ago(run.completed_at, inquiry.snapshot), row.how);
  if (rejected != workload.checks.end()) {
    verdict.evidence.push_back({Evidence::kWorkload, "Check", Say("{}: {}", rejected->name, Cite(rejected->message))});
  } else if (!row.advice.empty()) {
    verdict.evidence.push_back({Evidence::kWorkload, "Kueue", Cite(evicted->message)});
  }
  verdict.next_steps = {Trim(fmt::format("It can be resumed in place. {}", row.advice)),
                        Kubectl("patch", "workloads.kueue.x-k8s.io", workload.name, run.ns) +
                            R"( --type merge -p '{"spec":{"active":true}}')"};
  return verdict;
}

Verdict ExplainLeftover(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const std::int64_t pods = std::ranges::count_if(run.pods, [](const RunPod& p) { return p.pod->holds_resources(); });
  Verdict verdict{.cause = Cause::kStopped, .reason = Say("stopping: {} left", Count(pods, "deleted pod"))};
  if (run.gpus_held > 0) verdict.reason += ", with " + Count(run.gpus_held, "GPU");
  verdict.summary = Say("{} is {}.", NameItself(run), verdict.reason);
  return verdict;
}

Verdict ExplainStopped(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (run.is_leftover()) return ExplainLeftover(inquiry);
  const bool scales = KindOf(run).scales;
  const std::string_view how = scales                           ? "scaled to zero"
                               : KindOf(run).runs_on_every_node ? "wanted on no node"
                                                                : "stopped";
  Verdict verdict{.cause = Cause::kStopped, .reason = how};
  verdict.summary = Say("{} is {}.", NameItself(run), how);
  if (scales)
    verdict.next_steps = {"It can be resumed in place.",
                          Kubectl("scale", run.typed_kind(), run.name, run.ns) + " --replicas 1"};
  return verdict;
}

}  // namespace

Verdict ExplainPlaced(Inquiry& inquiry) {
  if (std::optional<Verdict> unmounted = MountFails(inquiry)) return *std::move(unmounted);
  const Run& run = inquiry.run;
  Verdict verdict{.reason = DescribeProgress(run, inquiry.snapshot)};
  if (inquiry.is_brief()) return verdict;
  const auto starting = std::ranges::find(run.pods, PodHealth::kStarting, &RunPod::health);
  const Time since = starting == run.pods.end() ? Time{} : starting->pod->started_at;
  verdict.summary = Say("{} is starting{}: {}.", NameItself(run), Since(since, inquiry.snapshot), verdict.reason);
  if (starting != run.pods.end()) {
    const std::vector<const Event*> events = inquiry.snapshot.EventsOf(*starting->pod);
    if (!events.empty() && events.front()->reason != "FailedScheduling") {
      verdict.evidence.push_back(EvidenceOf(*events.front(), inquiry.snapshot));
    }
  }
  return verdict;
}

Verdict ExplainActive(Inquiry& inquiry) {
  Verdict verdict{.reason = DescribeProgress(inquiry.run, inquiry.snapshot)};
  if (const Pod* pod = FindPodHeldBySidecar(inquiry.run)) {
    verdict.cause = Cause::kSidecarBlocksCompletion;
    verdict.culprit = ReferTo(*pod);
    verdict.next_steps = {"Stop the sidecar. As an init container with restartPolicy: Always, it would end by itself."};
  }
  if (inquiry.is_brief()) return verdict;
  const Phrase silence = DescribeSilence(inquiry, verdict);
  verdict.summary = Say("{} is active: {}{}.", NameItself(inquiry.run), verdict.reason, silence);
  return verdict;
}

Verdict ExplainEnded(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (run.outcome == Run::Outcome::kDeactivated) return ExplainDeactivated(inquiry);
  if (run.outcome == Run::Outcome::kStopped) return ExplainStopped(inquiry);
  if (std::optional<Verdict> idle = ExplainOwnTrouble(inquiry)) return *std::move(idle);
  Verdict verdict{.reason = DescribeProgress(run, inquiry.snapshot)};
  if (run.gpus_held > 0) verdict.reason += "; its pods still hold " + Count(run.gpus_held, "GPU");
  if (!inquiry.is_brief()) AddHiddenFailure(inquiry, verdict);
  verdict.summary = Say("{} ended{}: {}.", NameItself(run), Ago(run.completed_at, inquiry.snapshot), verdict.reason);
  return verdict;
}

}  // namespace runlens
