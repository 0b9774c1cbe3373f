#include "diagnose/nomad/nomad_verdict.h"

#include <algorithm>
#include <tuple>

#include "base/text/wording.h"
#include "diagnose/failed/failure.h"
#include "diagnose/nomad/nomad_faults.h"
#include "diagnose/progress.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct Blamed {
  const RunPod* member = nullptr;
  NomadFault fault;
};

// The first to fail among the allocations that count now; failing that, among those of the newest version.
Blamed FindCulprit(const Run& run, const NomadJob& job) {
  Blamed first;
  const auto order = [](const RunPod& member, const NomadFault& fault) {
    return std::tuple(fault.cause == Cause::kUnknown, !member.is_current, member.health == PodHealth::kRunning,
                      fault.at);
  };
  for (const RunPod& member : run.pods) {
    const Allocation& allocation = *AsAllocation(member.pod.get());
    if (!member.is_current && job.version >= 0 && allocation.job_version != job.version) continue;
    std::optional<NomadFault> fault = FindFault(allocation, job);
    if (!fault && member.health == PodHealth::kLost) {
      fault = {.cause = Cause::kNodeLost, .what = fmt::format("node {} was lost", allocation.node)};
    }
    if (fault && (first.member == nullptr || order(member, *fault) < order(*first.member, first.fault))) {
      first = {&member, *std::move(fault)};
    }
  }
  return first;
}

std::string OldVersionServes(const Run& run, const NomadJob& job) {
  const std::int64_t old = std::ranges::count_if(run.pods, [&](const RunPod& member) {
    return member.health == PodHealth::kRunning && !member.pod->is_deleting() &&
           AsAllocation(member.pod.get())->job_version < job.version;
  });
  return old == 0 ? "" : fmt::format("; {} {}", Count(old, "old allocation"), old == 1 ? "serves" : "serve");
}

Verdict ExplainFault(Inquiry& inquiry, const NomadJob& job, Blamed blamed) {
  const Run& run = inquiry.run;
  const Allocation& allocation = *AsAllocation(blamed.member->pod.get());
  NomadFault& fault = blamed.fault;
  Verdict verdict;
  if (fault.is_in_log && !inquiry.is_brief()) {
    const LogReading* reading = inquiry.Read({.pod = blamed.member->pod, .container = fault.task});
    if (reading != nullptr && reading->finding) Sharpen(fault, *reading->finding);
    if (reading != nullptr && !reading->error.empty()) verdict.errors.push_back(reading->error);
  }
  verdict.cause = fault.cause;
  verdict.reason = fault.what + OldVersionServes(run, job);
  verdict.summary = FailureVerdict(inquiry, fault.cause, verdict.reason, verdict.reason, fault.at).summary;
  verdict.evidence.push_back({Evidence::kPod, "Culprit",
                              Say("{} {} on {}, of group {}", allocation.is_canary ? "canary" : "allocation",
                                  allocation.name, NameNode(allocation.node), allocation.group)});
  if (!fault.quote.empty())
    verdict.evidence.push_back({Evidence::kLog, "", QuoteLog(fault.quote, allocation, fault.task)});
  if (const Condition* failed = job.TrueCondition("RolloutFailed")) {
    verdict.evidence.push_back({Evidence::kOwner, "Deployment", Cite(failed->message)});
  }
  if (fault.cause == Cause::kNodeLost) {
    verdict.culprit = ReferToNode(allocation.node);
  } else if (fault.cause != Cause::kDisrupted) {
    verdict.culprit = ReferTo(allocation);
    verdict.next_steps.emplace_back(MendOrResubmit(
        run, allocation.is_past_deadline() ? "with a longer max_run_duration" : "with a fix for that problem"));
  }
  if (fault.is_in_log) verdict.next_steps.push_back(RunlensCommand("logs", run, inquiry.snapshot));
  const bool shows_check = fault.blames_check && allocation.is_live();
  verdict.next_steps.emplace_back(NomadCommand(shows_check ? "alloc checks" : "alloc status", job, allocation.name));
  return verdict;
}

Verdict ExplainBlocked(const Inquiry& inquiry, const NomadJob& job) {
  const NomadFault first = ExplainObstacle(job.obstacles.front(), job);
  Verdict verdict{.cause = first.cause, .reason = first.what};
  verdict.summary =
      Say("{} is waiting{}: {}.", NameItself(inquiry.run), Since(job.submitted_at, inquiry.snapshot), first.what);
  for (const NomadObstacle& obstacle : job.obstacles) {
    verdict.evidence.push_back({Evidence::kOwner, "Scheduler",
                                Say("{} of group {} unplaced, {} considered", Count(obstacle.unplaced, "allocation"),
                                    obstacle.group, Count(obstacle.nodes_evaluated, "node"))});
    if (&obstacle != &job.obstacles.front())
      verdict.evidence.push_back({Evidence::kOwner, "", ExplainObstacle(obstacle, job).what});
  }
  verdict.next_steps = {
      "Nomad places it as soon as a suitable node exists, however long that takes. Add such a node, or request less."};
  return verdict;
}

Verdict ExplainPromotion(const Inquiry& inquiry, const NomadJob& job, const NomadDeployment& deployment) {
  Verdict verdict{.cause = Cause::kAwaitingPromotion,
                  .reason = Say("the canaries of v{} are healthy and await promotion", deployment.job_version)};
  verdict.summary = Say("{} is active: {}.", NameItself(inquiry.run), verdict.reason);
  verdict.next_steps = {NomadCommand("deployment promote", job, deployment.id.substr(0, 8))};
  return verdict;
}

Verdict ExplainWithoutEvidence(const Inquiry& inquiry, const NomadJob& job) {
  const Run& run = inquiry.run;
  const Condition* failed = job.TrueCondition("RolloutFailed");
  Verdict verdict{.cause = Cause::kQueued, .reason = "waits for Nomad's scheduler"};
  if (run.lifecycle == Lifecycle::kFailed) {
    verdict.cause = Cause::kUnknown;
    verdict.reason = failed == nullptr ? "Nomad has no allocation left that says why" : Cite(failed->message);
  }
  verdict.summary =
      Say("{} {}: {}.", NameItself(run), verdict.cause == Cause::kQueued ? "is waiting" : "failed", verdict.reason);
  verdict.next_steps = {NomadCommand("job status", job, job.name)};
  return verdict;
}

}  // namespace

std::optional<Verdict> ExplainNomadJob(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const NomadJob* job = AsNomadJob(run.root.get());
  if (run.system != System::kNomad || run.lifecycle == Lifecycle::kEnded) return std::nullopt;
  if (job == nullptr) {
    return Verdict{.reason = "purged; its allocations are stopping",
                   .summary = Say("{} was purged, and its allocations are stopping.", NameItself(run))};
  }
  if (run.lifecycle == Lifecycle::kFailed) {
    if (Blamed blamed = FindCulprit(run, *job); blamed.member != nullptr) {
      return ExplainFault(inquiry, *job, std::move(blamed));
    }
  }
  if (!job->obstacles.empty()) return ExplainBlocked(inquiry, *job);
  if (run.lifecycle <= Lifecycle::kWaiting) return ExplainWithoutEvidence(inquiry, *job);
  if (job->deployment && job->deployment->awaits_promotion) return ExplainPromotion(inquiry, *job, *job->deployment);
  return std::nullopt;
}

}  // namespace runlens
