#include "diagnose/failed/failure.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/complaints.h"
#include "diagnose/failed/blame_report.h"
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
  // Operators have limits of their own, which the message names.
  const bool is_active_deadline =
      statement.reason == "DeadlineExceeded" ||
      (statement.owner->deadline_seconds && !Contains(statement.reason, "PreRunning") && !IsRetryLimit(statement));
  if (is_active_deadline)
    verdict.next_steps = {
        "Submit it again with a longer activeDeadlineSeconds. The deadline also runs while pods wait or pull."};
  return verdict;
}

Verdict NotReady(const Inquiry& inquiry, const RunPod& member) {
  const Run& run = inquiry.run;
  Verdict verdict =
      FailureVerdict(inquiry, Cause::kHealthCheckFailed, "new version never becomes ready",
                     "its new version runs, but its readiness probe has not passed by the progress deadline");
  verdict.culprit = ReferTo(*member.pod);
  verdict.evidence.push_back(
      {Evidence::kPod, "Culprit", Say("{} on {}", member.pod->name, NameNode(member.pod->node)), Evidence::kCulprit});
  const std::vector<const Event*> events = inquiry.snapshot.EventsOf(*member.pod);
  const auto probe = std::ranges::find_if(events, [](const Event* event) { return event->reason == "Unhealthy"; });
  if (probe != events.end()) verdict.evidence.push_back(EvidenceOf(**probe, inquiry.snapshot));
  verdict.next_steps = {MendOrResubmit(run, "with a fix for the probe or the server"),
                        RunlensCommand("logs", run, inquiry.snapshot) + Say(" --pod {}", member.pod->name)};
  return verdict;
}

Verdict RolloutIsStalled(Inquiry& inquiry, const Owner& rollout) {
  const Run& run = inquiry.run;
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.health == PodHealth::kRunning && !member.pod->is_ready() &&
        !IsOfOldRevision(run, *member.pod)) {
      return NotReady(inquiry, member);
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
    verdict.next_steps.emplace_back(InPlace("It goes on in place once its new pods are ready."));
  return verdict;
}

// Ray keeps the end of the driver's output in its status.
Verdict RayJobFailed(const Inquiry& inquiry, const Statement& statement) {
  std::vector<PrintedLine> lines;
  for (const std::string_view line : Split(inquiry.is_brief() ? "" : statement.message, '\n'))
    lines.push_back({{}, std::string(line)});
  const LogFinding finding = ReadFailure(lines);
  const bool is_specific = finding.role == LogFinding::Role::kRoot && !finding.predicate.empty();
  const Phrase reason = Say("its Ray job {}", is_specific ? finding.predicate : "failed");
  Verdict verdict = FailureVerdict(inquiry, is_specific ? finding.cause : Cause::kApplicationError, reason, reason);
  if (!finding.line.empty())
    verdict.evidence.push_back({Evidence::kLog, "Its status", Phrase(finding.line, LogQuote{inquiry.run.ns})});
  verdict.next_steps = {MendOrResubmit(inquiry.run, "with a fix for that")};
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
    verdict.next_steps = {MendOrResubmit(run, "with a fix for that")};
    return verdict;
  }
  std::string_view lacks = run.pods.empty() ? "its pods are gone" : "none of its remaining pods shows why";
  if (!inquiry.snapshot.WasRead(Kind::kPod, run.ns, run.system) && run.pods.empty()) lacks = "its pods were not read";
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
  verdict.next_steps = {
      {"A log store (Loki, Cloud Logging) may still have its output, and a history of runs would have kept the cause:",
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
      verdict.next_steps.emplace_back("Then delete the failing pod: a StatefulSet waits for it otherwise.",
                                      Lasts::kUntilStored);
  } else if (is_idle && run.gpus_held > 0 && verdict.cause != Cause::kNodeLost) {
    verdict.reason += Phrase("; holds " + Count(run.gpus_held, "idle GPU"), Temporary{Lasts::kUntilPodsGo});
    verdict.evidence.push_back(
        {Evidence::kPod, "Meanwhile", Say("It holds {}.", Count(run.gpus_held, "idle GPU")), Evidence::kMeanwhile});
  }
}

// A launcher starts at once, and exits until it can reach all of its workers.
std::optional<Verdict> LauncherLacksWorkers(Inquiry& inquiry, const Blame& blame) {
  const PodFault& first = blame.faults.front();
  if (inquiry.run.final || first.member->role != "launcher" || first.exit == nullptr || !first.is_guess)
    return std::nullopt;
  std::optional<Verdict> absent = PodsAreUnscheduled(inquiry);
  if (!absent) return std::nullopt;
  const Phrase reason = Say("its launcher exits while a worker has no node: {}", absent->reason);
  absent->summary = FailureVerdict(inquiry, absent->cause, reason, reason).summary;
  absent->reason = reason;
  if (first.finding() != nullptr && !first.finding()->line.empty())
    absent->evidence.push_back(
        {Evidence::kLog, "The launcher", QuoteLog(first.finding()->line, first.pod(), first.container->name)});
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
    return rollout != nullptr ? RolloutIsStalled(inquiry, *rollout) : EvidenceIsGone(inquiry, statements);
  }
  if (std::optional<Verdict> early = LauncherLacksWorkers(inquiry, blame)) return *std::move(early);
  Verdict verdict = ReportBlame(inquiry, blame);
  if (deadline != statements.end()) verdict.evidence.push_back({Evidence::kOwner, "Then", Cite(deadline->message)});
  // Its peers may fail only for want of it.
  if (const std::optional<Verdict> absent =
          inquiry.is_brief() || inquiry.run.final ? std::nullopt : PodsAreUnscheduled(inquiry)) {
    verdict.evidence.push_back({Evidence::kPod, "Without a node", Say("Another of its pods: {}", absent->reason)});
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
  AddWhatItStillDoes(inquiry, verdict);
  return verdict;
}

}  // namespace runlens
