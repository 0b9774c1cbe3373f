#include "diagnose/failed/fault.h"

#include <algorithm>
#include <utility>

#include "diagnose/words.h"

namespace runlens {
namespace {

Time FailedAt(const Suspect& suspect) {
  if (suspect.exit != nullptr && IsSet(suspect.exit->finished_at)) return suspect.exit->finished_at;
  const Condition* ready = suspect.pod.FindCondition("Ready");
  return std::max({suspect.pod.created_at, suspect.pod.started_at, ready == nullptr ? Time{} : ready->changed_at});
}

std::string_view AdviceOn(Cause cause) {
  switch (cause) {
    case Cause::kGpuOutOfMemory:
      return "Use a smaller batch, shorter sequences or more GPUs.";
    case Cause::kMemoryLimit:
      return "Raise its memory limit, or use fewer workers.";
    case Cause::kStorageLimit:
      return "Give it more room, or write less.";
    default:
      return "";
  }
}

void TakeCauseFrom(const Inquiry& inquiry, const LogFinding& finding, PodFault& fault) {
  fault.cause = finding.cause;
  fault.brief = {};
  if (!finding.predicate.empty()) fault.predicate = finding.predicate;
  if (finding.is_probable && !finding.predicate.starts_with("probably")) fault.predicate += ", probably";
  if (finding.blames_node) {
    fault.predicate += Say(" on node {}", NameNode(fault.pod().node));
    AdviseRetryElsewhere(inquiry, fault);
    return;
  }
  const std::string_view advice = finding.advice.empty() ? AdviceOn(finding.cause) : finding.advice;
  fault.next_steps = {
      Say("An unchanged retry will probably fail too. {} {}", advice, MendOrResubmit(inquiry.run, "so"))};
  if (advice.empty()) fault.next_steps = {MendOrResubmit(inquiry.run, "once that is fixed")};
}

}  // namespace

PodFault Suspect::NewFault(Cause cause, Phrase predicate) const {
  return {.member = &member,
          .cause = cause,
          .at = FailedAt(*this),
          .predicate = std::move(predicate),
          .container = assessment.container};
}

PodFault FindPodFault(const Inquiry& inquiry, const RunPod& member) {
  const PodAssessment assessment = AssessPod(*member.pod, inquiry.snapshot);
  const Suspect suspect{inquiry, member, *member.pod, assessment,
                        assessment.container == nullptr ? nullptr : LastExit(*assessment.container)};
  // What the cluster did to a pod comes first: its container then shows only an ordinary exit.
  for (const auto rule : {FindNodeFault, FindStartFault, FindExitFault}) {
    if (std::optional<PodFault> fault = rule(suspect)) return *std::move(fault);
  }
  PodFault fault = suspect.NewFault(Cause::kUnknown, "failed, and its status does not say why");
  fault.standing = PodFault::Standing::kUnexplained;
  if (!member.pod->message.empty()) fault.evidence.push_back({"pod", "Status", Cite(member.pod->message)});
  return fault;
}

void SharpenWithLog(const Inquiry& inquiry, const LogReading& log, PodFault& fault) {
  fault.log = &log;
  if (!log.finding || !fault.is_guess) return;
  const LogFinding& finding = *log.finding;
  using Standing = PodFault::Standing;
  if (finding.role == LogFinding::Role::kVictim) {
    fault.standing = finding.was_stopped ? Standing::kStopped : Standing::kVictim;
    if (!finding.was_stopped && IsSet(finding.at)) fault.at = std::min(fault.at, finding.at);
    return;
  }
  const bool is_root = finding.role == LogFinding::Role::kRoot;
  const bool is_specific = finding.cause != Cause::kApplicationError;
  if (is_specific && finding.cause != fault.cause) TakeCauseFrom(inquiry, finding, fault);
  // An error that it printed shortly before it was stopped is its own all the same.
  if (is_root) fault.standing = Standing::kOwnAccount;
  // The culprit can be the last to exit, so what counts is when it spoke.
  if (is_root && IsSet(finding.at)) fault.at = std::min(fault.at + 1s, finding.at);
}

void AdviseRetryElsewhere(const Inquiry& inquiry, PodFault& fault) {
  const Text& name = fault.pod().node;
  fault.next_steps = {
      inquiry.run.final ? "The run is not at fault: submit it again unchanged, as a retry on another node is worth it."
                        : "The run is not at fault, and a retry on another node is worth it: it recovers in place once "
                          "the pod is replaced."};
  const Node* node = inquiry.snapshot.NodeOf(fault.pod());
  if (node != nullptr && node->is_usable() && fault.cause == Cause::kGpuHardwareError) {
    fault.next_steps.emplace_back(Kubectl("cordon", name, ""), ReferToNode(name));
  } else if (node != nullptr) {
    fault.next_steps.emplace_back(Kubectl("describe", "node", name), ReferToNode(name));
  }
}

}  // namespace runlens
