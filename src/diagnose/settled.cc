#include "diagnose/settled.h"

#include <algorithm>

#include "activity/gpus/gpu_use.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/deletion.h"
#include "diagnose/gpus/stall.h"
#include "diagnose/hang.h"
#include "diagnose/own_trouble.h"
#include "diagnose/progress.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

constexpr std::size_t kPodsListenedTo = 8;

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
          log->finding->is_followed_by_work || !verdict.evidence.empty())
        continue;
      verdict.evidence = {{Evidence::kLog, "But its log ends in",
                           QuoteLog(log->finding->line, *member.pod, container.name), Evidence::kError}};
      verdict.next_steps = {"If that is a real failure, a pipe or a script hid its exit code: use set -eo pipefail."};
    }
  }
}

// Only what still holds, or is still being repeated, is worth a line under a run that seems well.
void AddPresentComplaint(const Inquiry& inquiry, Verdict& verdict) {
  constexpr Duration kSettled = 5min;
  const Time now = inquiry.snapshot.now();
  const auto is_young = [&](const RunPod& member) { return now - member.pod->created_at < kSettled; };
  if (std::ranges::any_of(inquiry.run.pods, is_young)) return;
  const std::optional<Complaint> complaint = FindListedComplaint(inquiry);
  if (complaint && (complaint->is_status || now - complaint->at < kSettled))
    verdict.evidence.push_back(complaint->evidence);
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
  verdict.next_steps = {Trim(fmt::format("It can be resumed, with no need to submit it again. {}", row.advice)),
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
                               : KindOf(run).runs_on_every_node ? "not meant to run on any node"
                                                                : "stopped";
  Verdict verdict{.cause = Cause::kStopped, .reason = how};
  verdict.summary = Say("{} is {}.", NameItself(run), how);
  if (scales)
    verdict.next_steps = {"It can be resumed, with no need to submit it again.",
                          Kubectl("scale", run.typed_kind(), run.name, run.ns) + " --replicas 1"};
  return verdict;
}

}  // namespace

Verdict ExplainActive(Inquiry& inquiry) {
  if (std::optional<Verdict> own = inquiry.run.pods.empty() ? ExplainOwnTrouble(inquiry) : std::nullopt)
    return *std::move(own);
  Verdict verdict{.reason = DescribeProgress(inquiry)};
  if (const Pod* pod = FindPodHeldBySidecar(inquiry.run)) {
    verdict.cause = Cause::kSidecarBlocksCompletion;
    verdict.culprit = ReferTo(*pod);
    verdict.next_steps = {"Stop the sidecar. As an init container with restartPolicy: Always, it would end by itself."};
    std::vector<std::string> running;
    for (const ContainerStatus& status : pod->statuses) {
      if (status.state.is_running()) running.push_back(status.name.str());
    }
    verdict.evidence.push_back({Evidence::kPod, "Still running", ListInWords(running)});
  }
  if (inquiry.is_brief()) return verdict;
  const RunActivity activity = InquireIntoActivity(inquiry);
  const GpuReading& gpus = inquiry.lookups->GpusOf(inquiry.run);
  if (auto stall = verdict.cause == Cause::kNone ? ExplainStall(inquiry, activity, gpus.devices) : std::nullopt) {
    verdict = *std::move(stall);
  } else {
    const auto utilization = MeasureGpuUse(gpus.devices, inquiry.snapshot.now()).value_or(GpuUse()).utilization;
    const std::string use = utilization ? fmt::format("; GPUs at {:.0f}%", *utilization * 100) : "";
    verdict.progress = activity.progress;
    verdict.summary =
        Say("{} is active: {}{}{}.", NameItself(inquiry.run), verdict.reason, DescribeActivity(inquiry, activity), use);
  }
  // A young run's logs are not missed yet.
  if (!activity.error.empty() && inquiry.snapshot.now() - LastStartOf(inquiry.run) >= 10min)
    verdict.errors.push_back("could not tell whether it is making progress: " + activity.error);
  verdict.errors.insert(verdict.errors.end(), gpus.errors.begin(), gpus.errors.end());
  AddPresentComplaint(inquiry, verdict);
  return verdict;
}

Verdict ExplainEnded(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  if (std::optional<Verdict> stuck = DeletionIsStuck(inquiry)) return *std::move(stuck);
  if (run.outcome == Run::Outcome::kDeactivated) return ExplainDeactivated(inquiry);
  if (run.outcome == Run::Outcome::kStopped) return ExplainStopped(inquiry);
  if (std::optional<Verdict> idle = ExplainOwnTrouble(inquiry)) return *std::move(idle);
  Verdict verdict{.reason = DescribeProgress(inquiry)};
  if (run.gpus_held > 0) verdict.reason += "; its pods still hold " + Count(run.gpus_held, "GPU");
  if (!inquiry.is_brief()) AddHiddenFailure(inquiry, verdict);
  verdict.summary = Say("{} ended{}: {}.", NameItself(run), Ago(run.completed_at, inquiry.snapshot), verdict.reason);
  return verdict;
}

}  // namespace runlens
