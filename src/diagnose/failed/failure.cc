#include "diagnose/failed/failure.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/failed/blame_report.h"
#include "diagnose/logs/log_evidence.h"
#include "diagnose/own_trouble.h"
#include "diagnose/waiting/nodes/scheduling.h"
#include "diagnose/waiting/nodes/volumes.h"
#include "diagnose/waiting/refusals.h"
#include "diagnose/words.h"
#include "inventory/current_pods.h"
#include "inventory/lifecycle.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

// What an owner says of its own failure.
struct Statement {
  const Owner* owner = nullptr;
  std::string_view reason;
  std::string_view message;
};

std::vector<Statement> StatementsOf(const Run& run) {
  std::vector<Statement> statements;
  for (const OwnerPtr& owner : run.owners) {
    const Condition* failed = owner->TrueCondition("Failed");
    if (failed == nullptr) failed = owner->TrueCondition("FailureTarget");
    if (failed != nullptr) {
      statements.push_back({owner.get(), failed->reason, failed->message});
    } else if (owner == run.root && run.final) {
      statements.push_back({owner.get(), owner->reason, owner->message});
    }
  }
  return statements;
}

// Argo stops retrying a step after its retryStrategy's maxDuration.
bool IsRetryLimit(const Statement& statement) { return Contains(statement.message, "Max duration limit exceeded"); }

bool TellsOfDeadline(const Statement& statement) {
  return statement.reason.ends_with("DeadlineExceeded") ||
         Contains(statement.message, "longer than specified deadline") || IsRetryLimit(statement) ||
         Contains(statement.message, "exceeded its deadline");
}

Verdict PastDeadline(Inquiry& inquiry, const Statement& statement, const Blame& blame) {
  const Phrase reason = RanPastDeadline(statement.owner->deadline_seconds);
  Verdict verdict = FailureVerdict(inquiry, Cause::kDeadlineExceeded, reason, Say("it {}", reason));
  verdict.evidence.push_back({Evidence::kOwner, statement.owner->type.str(), Cite(statement.message)});
  if (!blame.faults.empty() && blame.faults.front().blame_order <= PodFault::BlameOrder::kUnexplained) {
    const PodFault& fault = blame.faults.front();
    if (fault.at + 5s < inquiry.run.completed_at)
      verdict.evidence.push_back({Evidence::kPod, "Before that", Say("{} {}", fault.pod().name, fault.predicate)});
  }
  if (const std::optional<Verdict> absent = inquiry.is_brief() ? std::nullopt : PodsAreUnscheduled(inquiry))
    verdict.evidence.push_back({Evidence::kPod, "Without a node", Say("One of its pods: {}", absent->reason)});
  const std::optional<Complaint> complaint =
      inquiry.is_brief() || !inquiry.run.pods.empty() ? std::nullopt : FindComplaint(inquiry);
  if (complaint && (complaint->is_of_deleted_pod || complaint->cause != Cause::kUnknown))
    verdict.evidence.push_back(complaint->evidence);
  // Operators have limits of their own, which the message names.
  const bool is_active_deadline =
      statement.reason == "DeadlineExceeded" ||
      (statement.owner->deadline_seconds && !Contains(statement.reason, "PreRunning") && !IsRetryLimit(statement));
  if (is_active_deadline)
    verdict.next_steps = {
        "Submit it again with a longer activeDeadlineSeconds. The deadline includes the time that pods spend pending "
        "or pulling images."};
  return verdict;
}

Verdict NotReady(Inquiry& inquiry, const RunPod& member, std::string_view reason, std::string_view detail) {
  const Run& run = inquiry.run;
  Verdict verdict = FailureVerdict(inquiry, Cause::kHealthCheckFailed, reason, detail);
  verdict.culprit = ReferTo(*member.pod);
  verdict.evidence.push_back(
      {Evidence::kPod, "Culprit", Say("{} on {}", member.pod->name, NameNode(member.pod->node)), Evidence::kCulprit});
  const std::vector<const Event*> events = inquiry.snapshot.EventsOf(*member.pod);
  const auto probe = std::ranges::find_if(events, [](const Event* event) { return event->reason == "Unhealthy"; });
  if (probe != events.end()) verdict.evidence.push_back(EvidenceOf(**probe, inquiry.snapshot));
  for (const ContainerStatus& status : member.pod->statuses) {
    const LogReading* log = status.ready || !status.state.is_running()
                                ? nullptr
                                : inquiry.Read({.pod = member.pod, .container = status.name});
    if (log != nullptr && log->finding)
      QuoteFinding(*log->finding, {run.ns, member.pod->name, status.name}, "Its log", verdict.evidence);
  }
  verdict.next_steps = {MendOrResubmit(run, "with a fix for the probe or the server"),
                        RunlensCommand("logs", run, inquiry.snapshot) + Say(" --pod {}", member.pod->name)};
  return verdict;
}

Verdict RolloutIsStalled(Inquiry& inquiry, const Owner& rollout) {
  const Run& run = inquiry.run;
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.health == PodHealth::kRunning && !member.pod->is_ready() &&
        !IsOfOldRevision(run, *member.pod)) {
      return NotReady(inquiry, member, "new version never becomes ready",
                      "its new version runs, but its readiness probe has not passed by the progress deadline");
    }
  }
  Verdict obstacle = PodsAreRefused(inquiry).value_or(Verdict());
  if (obstacle.reason.empty()) obstacle = PodsAreUnscheduled(inquiry).value_or(Verdict());
  if (obstacle.reason.empty()) obstacle = MountFails(inquiry).value_or(Verdict());
  Phrase reason = "rollout passed its progress deadline";
  if (!obstacle.reason.empty()) reason += Say(": {}", obstacle.reason);
  Verdict verdict = FailureVerdict(inquiry, Cause::kDeadlineExceeded, reason, Say("its {}", reason),
                                   rollout.FindCondition("Progressing")->changed_at);
  verdict.evidence = std::move(obstacle.evidence);
  verdict.evidence.push_back(
      {Evidence::kOwner, rollout.type.str(), Cite(rollout.FindCondition("Progressing")->message)});
  verdict.next_steps = std::move(obstacle.next_steps);
  // Advice on a wait is void once the run is deleted, unless it says what holds then.
  for (Step& step : verdict.next_steps) {
    if (step.lasts == Lasts::kForEver && step.text.Find<Temporary>() == nullptr) step.lasts = Lasts::kUntilDeleted;
  }
  if (verdict.next_steps.empty())
    verdict.next_steps.emplace_back(InPlace("The rollout continues by itself once its new pods are ready."));
  return verdict;
}

// Ray keeps the end of the driver's output in its status.
Verdict RayJobFailed(const Inquiry& inquiry, const Statement& statement) {
  const LogFinding finding = ReadFailureIn(inquiry.is_brief() ? "" : statement.message);
  const bool is_specific = finding.role == LogFinding::Role::kRoot && !finding.predicate.empty();
  const Phrase reason = Say("its Ray job {}", is_specific ? finding.predicate : "failed");
  Verdict verdict = FailureVerdict(inquiry, is_specific ? finding.cause : Cause::kApplicationError, reason, reason);
  QuoteFinding(finding, {inquiry.run.ns}, "Its status", verdict.evidence);
  verdict.next_steps = {MendOrResubmit(inquiry.run, "with a fix for that problem")};
  return verdict;
}

Verdict EvidenceIsGone(const Inquiry& inquiry, const std::vector<Statement>& statements) {
  const Run& run = inquiry.run;
  const auto policy = std::ranges::find(statements, "PodFailurePolicy", &Statement::reason);
  const bool by_policy = policy != statements.end();
  const Statement said = by_policy ? *policy : statements.empty() ? Statement() : statements.front();
  if (said.reason == "AppFailed") return RayJobFailed(inquiry, said);
  const std::optional<Complaint> complaint = by_policy ? std::nullopt : FindComplaint(inquiry);
  if (complaint && complaint->cause != Cause::kUnknown) {
    Verdict verdict = FailureVerdict(inquiry, complaint->cause, complaint->reason, complaint->reason);
    verdict.evidence = {complaint->evidence};
    verdict.next_steps = {MendOrResubmit(run, TraitsOf(complaint->cause).is_misfortune
                                                  ? "unchanged: it was not at fault"
                                                  : "with a fix for that problem")};
    return verdict;
  }
  const auto remote =
      std::ranges::find_if(run.workloads, [](const WorkloadPtr& w) { return !w->worker_cluster.empty(); });
  const bool ran_elsewhere = remote != run.workloads.end() && run.pods.empty();
  std::string lacks = run.pods.empty() ? "its pods are gone" : "none of its remaining pods shows why";
  if (!inquiry.snapshot.WasRead(Kind::kPod, run.ns, run.system) && run.pods.empty()) lacks = "its pods were not read";
  if (ran_elsewhere) lacks = fmt::format("its pods ran in MultiKueue's worker cluster {}", (*remote)->worker_cluster);
  const Phrase reason =
      Say("{}{}{}", by_policy ? "a FailJob rule matched" : said.reason, said.reason.empty() ? "" : "; ", lacks);
  Verdict verdict =
      by_policy ? FailureVerdict(inquiry, Cause::kPodFailurePolicy, reason, reason)
                : FailureVerdict(inquiry, Cause::kUnknown, reason, Say("the cause is unknown, because {}", lacks));
  if (complaint) {
    verdict.evidence = {complaint->evidence};
  } else if (!said.message.empty()) {
    verdict.evidence.push_back({Evidence::kOwner, said.owner->type.str(), Cite(said.message)});
  }
  verdict.next_steps = {{"A log store (Loki, Cloud Logging) may still have its output. To keep the cause next time, "
                         "leave `runlens serve` running, which records a history.",
                         Lasts::kUntilStored},
                        RunlensCommand("logs", run, inquiry.snapshot) + " --log-store loki:URL"};
  return verdict;
}

// A pod that could never start is why a deadline passed, and so is a crash that came before a part's own deadline.
bool ExplainsDeadline(const Run& run, const Blame& blame, const Statement& deadline) {
  if (blame.faults.empty()) return false;
  const PodFault& first = blame.faults.front();
  return first.member->health == PodHealth::kCannotStart ||
         ((deadline.owner != run.root.get() || (IsRetryLimit(deadline) && !run.owners.front()->deadline_seconds)) &&
          first.blame_order <= PodFault::BlameOrder::kOwnAccount);
}

// A failing run can still be serving, or be sitting on GPUs.
void AddWhatItStillDoes(const Inquiry& inquiry, Verdict& verdict) {
  const Run& run = inquiry.run;
  const std::int64_t old_serving = std::ranges::count_if(run.pods, [&](const RunPod& member) {
    return member.is_current && member.health == PodHealth::kRunning && member.pod->is_ready() &&
           IsOfOldRevision(run, *member.pod);
  });
  const bool is_idle = std::ranges::none_of(
      run.pods, [](const RunPod& p) { return p.health == PodHealth::kRunning && p.pod->is_ready(); });
  if (old_serving > 0) {
    const std::string serving =
        fmt::format("{} {}", Count(old_serving, "old pod"), old_serving == 1 ? "serves" : "serve");
    verdict.reason += Phrase("; " + serving, Temporary{Lasts::kUntilPodsGo});
    verdict.evidence.push_back({Evidence::kPod, "Meanwhile", serving + ".", Evidence::kMeanwhile});
    if (KindOf(run).can_undo) {
      verdict.next_steps.emplace_back(Kubectl("rollout undo", run.typed_kind(), run.name, run.ns));
    }
    if (KindOf(run).starts_pods_in_order)
      verdict.next_steps.emplace_back(
          "After the rollback, the failing pod must be deleted, or the StatefulSet keeps waiting for it.",
          Lasts::kUntilStored);
  } else if (run.final && !is_idle && verdict.cause == Cause::kUnknown) {
    verdict.evidence.push_back(
        {Evidence::kPod, "Meanwhile", "Some of its pods are still running.", Evidence::kMeanwhile});
  } else if (is_idle && run.gpus_held > 0 && verdict.cause != Cause::kNodeLost) {
    verdict.reason += Phrase("; holds " + Count(run.gpus_held, "idle GPU"), Temporary{Lasts::kUntilPodsGo});
    verdict.evidence.push_back(
        {Evidence::kPod, "Meanwhile", Say("It holds {}.", Count(run.gpus_held, "idle GPU")), Evidence::kMeanwhile});
  }
}

// A launcher, or an init container that waits for a peer, exits until all of the run's pods are there.
std::optional<Verdict> FailsForWantOfPeer(Inquiry& inquiry, const Blame& blame) {
  const PodFault& first = blame.faults.front();
  if (inquiry.run.final || !WorksAsOne(inquiry.run) || first.exit == nullptr || !first.is_guess) return std::nullopt;
  const bool is_launcher = first.member->role == "launcher";
  if (!is_launcher && first.blame_order == PodFault::BlameOrder::kOwnAccount) return std::nullopt;
  std::optional<Verdict> absent = PodsAreRefused(inquiry);
  const bool is_refused = absent.has_value();
  if (!absent && (is_launcher || first.cause == Cause::kInitCrashLoop)) absent = PodsAreUnscheduled(inquiry);
  if (!absent) return std::nullopt;
  const Phrase reason =
      Say("{} exits while {} {}: {}", is_launcher ? "its launcher" : NamePod(*first.member, inquiry.run),
          is_launcher ? "a worker" : "a peer", is_refused ? "cannot be created" : "has no node", absent->reason);
  absent->summary = FailureVerdict(inquiry, absent->cause, reason, reason).summary;
  absent->reason = reason;
  if (first.finding() != nullptr)
    QuoteFinding(*first.finding(), {inquiry.run.ns, first.pod().name, first.container->name},
                 is_launcher ? "The launcher" : "Its log", absent->evidence);
  for (Step& step : absent->next_steps) step.lasts = std::max(step.lasts, Lasts::kUntilDeleted);
  return absent;
}

Verdict Explain(Inquiry& inquiry) {
  const Blame blame = AssignBlame(inquiry);
  const std::vector<Statement> statements = StatementsOf(inquiry.run);
  const auto deadline = std::ranges::find_if(statements, TellsOfDeadline);
  if (deadline != statements.end() && !ExplainsDeadline(inquiry.run, blame, *deadline))
    return PastDeadline(inquiry, *deadline, blame);
  const bool has_telling_fault =
      !blame.faults.empty() &&
      (blame.faults.front().blame_order != PodFault::BlameOrder::kStopped || !blame.faults.front().pod().is_deleting());
  if (!has_telling_fault) {
    if (std::optional<Verdict> own = ExplainOwnTrouble(inquiry)) return *std::move(own);
    const Owner* rollout = FindStalledRollout(inquiry.run);
    if (rollout != nullptr) return RolloutIsStalled(inquiry, *rollout);
    if (const RunPod* unready = inquiry.run.final ? nullptr : FindLongUnready(inquiry.run, inquiry.snapshot.now()))
      return NotReady(inquiry, *unready, "no pod passes its probe",
                      "its pods run, but none passes its probe, so it serves nothing");
    return EvidenceIsGone(inquiry, statements);
  }
  if (std::optional<Verdict> early = FailsForWantOfPeer(inquiry, blame)) return *std::move(early);
  Verdict verdict = ReportBlame(inquiry, blame);
  if (deadline != statements.end()) verdict.evidence.push_back({Evidence::kOwner, "Then", Cite(deadline->message)});
  // Its peers may fail only for want of it.
  if (const std::optional<Verdict> absent =
          inquiry.is_brief() || inquiry.run.final ? std::nullopt : PodsAreUnscheduled(inquiry)) {
    verdict.evidence.push_back({Evidence::kPod, "Without a node", Say("Another of its pods: {}", absent->reason)});
  }
  if (const Pod& pod = blame.faults.front().pod();
      KindOf(inquiry.run).starts_pods_in_order && IsOfOldRevision(inquiry.run, pod)) {
    verdict.next_steps = {InPlace("This pod was made from an earlier template. A StatefulSet does not replace a "
                                  "failing pod, so the pod must be deleted."),
                          Kubectl("delete", "pod", pod.name, pod.ns)};
  }
  const auto policy = std::ranges::find(statements, "PodFailurePolicy", &Statement::reason);
  if (policy != statements.end()) {
    if (verdict.cause == Cause::kApplicationError) verdict.cause = Cause::kPodFailurePolicy;
    verdict.evidence.push_back({Evidence::kOwner, "Failure policy", Cite(policy->message)});
  }
  return verdict;
}

}  // namespace

Verdict FailureVerdict(const Inquiry& inquiry, Cause cause, Phrase reason, const Phrase& detail, Time at) {
  const Run& run = inquiry.run;
  Verdict verdict{.cause = cause, .reason = std::move(reason)};
  verdict.summary =
      run.final ? Say("{} failed{}: {}.", NameItself(run),
                      Ago(IsSet(run.completed_at) ? run.completed_at : at, inquiry.snapshot), detail)
                : Say("{} {}: {}.", NameItself(run),
                      Phrase("is failing", Temporary{Lasts::kUntilDeleted, "was failing when it was deleted"}), detail);
  return verdict;
}

Verdict ExplainFailure(Inquiry& inquiry) {
  Verdict verdict = Explain(inquiry);
  std::erase_if(verdict.evidence, [](const Evidence& evidence) { return evidence.text.empty(); });
  const auto restarter = std::ranges::find_if(inquiry.run.owners, [](const OwnerPtr& o) { return o->restarts > 0; });
  if (restarter != inquiry.run.owners.end() && inquiry.run.final) {
    verdict.evidence.push_back(
        {Evidence::kOwner, "Restarts",
         Say("Its {} had restarted it {}.", (*restarter)->type, Count((*restarter)->restarts, "time"))});
  }
  AddWhatItStillDoes(inquiry, verdict);
  return verdict;
}

}  // namespace runlens
