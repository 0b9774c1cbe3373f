#include "diagnose/failed/fault.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text/strings.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "kinds/run_kind.h"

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
      return "Give it more disk space, or write less.";
    default:
      return "";
  }
}

bool HasGpus(const RunPod& member) { return MayHoldGpus(*member.pod); }

// A launcher or a submitter only passes on what its workers print, so its own node is not the one at fault.
void BlameTheWorkersNodes(const Inquiry& inquiry, PodFault& fault) {
  std::set<Text> nodes;
  for (const RunPod& member : inquiry.run.pods) {
    if (HasGpus(member) && !member.pod->node.empty()) nodes.insert(member.pod->node);
  }
  std::vector<Phrase> names;
  for (const Text& node : nodes) names.push_back(NameNode(node));
  fault.predicate = Say("reports that a worker {}{}{}", fault.predicate,
                        nodes.empty()       ? ""
                        : nodes.size() == 1 ? " on node "
                                            : " on one of ",
                        Phrase::List(names));
  fault.blames = PodFault::Blames::kNobody;
  fault.next_steps = {"The run is not at fault: a retry on other nodes may succeed."};
}

void TakeCauseFrom(const Inquiry& inquiry, const LogFinding& finding, PodFault& fault) {
  fault.cause = finding.cause;
  fault.brief = fault.participle = {};
  if (!finding.predicate.empty()) fault.predicate = finding.predicate;
  if (finding.is_probable) fault.predicate += ", probably";
  if (finding.blames_node && !HasGpus(*fault.member) && std::ranges::any_of(inquiry.run.pods, HasGpus)) {
    BlameTheWorkersNodes(inquiry, fault);
  } else if (finding.blames_node) {
    fault.predicate += Say(" on node {}", NameNode(fault.pod().node));
    AdviseRetryElsewhere(inquiry, fault);
  } else {
    const std::string_view advice = finding.advice.empty() ? AdviceOn(finding.cause) : finding.advice;
    fault.next_steps = {MendOrResubmit(inquiry.run, "with that change")};
    if (!advice.empty())
      fault.next_steps.insert(fault.next_steps.begin(), Say("An unchanged retry will probably fail too. {}", advice));
  }
}

bool Mentions(const LogFinding& finding, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return ContainsIgnoringCase(finding.line, word); });
}

// A lone server that loses "its peer" has lost a database, not a rank.
bool CanBeAVictim(const Run& run, const LogFinding& finding) {
  return finding.was_stopped || WorksAsOne(run) ||
         Mentions(finding, {"nccl", "gloo", "c10d", "collective", "rendezvous", "torch.distributed", "jax"});
}

// An error that was merely logged, long before the end, is not what it died of.
bool BearsOnExit(const LogFinding& finding, const ContainerState& exit) {
  const bool was_killed = WasKilled(exit);
  if (finding.is_fatal || finding.role == LogFinding::Role::kVictim) return true;
  if (was_killed && finding.cause == Cause::kApplicationError) return false;
  return !IsSet(finding.at) || finding.at + (was_killed ? 30s : Duration(5min)) >= exit.finished_at;
}

}  // namespace

PodFault Suspect::NewFault(Cause cause, Phrase predicate) const {
  return {.member = &member,
          .cause = cause,
          .at = FailedAt(*this),
          .is_current = member.is_current,
          .predicate = std::move(predicate),
          .container = assessment.container};
}

bool WorksAsOne(const Run& run) {
  return !KindOf(run).has_independent_pods &&
         std::max(run.pods_wanted, std::ranges::count(run.pods, true, &RunPod::is_current)) > 1;
}

const ContainerStatus* FindRestarted(const Pod& pod) {
  const ContainerStatus* newest = nullptr;
  for (const ContainerStatus& status : pod.statuses) {
    if (!status.state.is_running() || !status.previous.is_terminated() || status.previous.exit_code == 0) continue;
    if (newest == nullptr || status.previous.finished_at > newest->previous.finished_at) newest = &status;
  }
  return newest;
}

PodFault FindPodFault(const Inquiry& inquiry, const RunPod& member, Cause ruled_out) {
  PodAssessment assessment = AssessPod(*member.pod, inquiry.snapshot);
  if (!IsFailing(assessment.health)) assessment.container = FindRestarted(*member.pod);
  const Suspect suspect{inquiry,
                        member,
                        *member.pod,
                        assessment,
                        assessment.container == nullptr ? nullptr : LastExit(*assessment.container),
                        ruled_out};
  // What the cluster did to a pod comes first: its container then shows only an ordinary exit.
  for (const auto rule : {FindNodeFault, FindStartFault, FindExitFault}) {
    if (std::optional<PodFault> fault = rule(suspect)) return *std::move(fault);
  }
  PodFault fault = suspect.NewFault(Cause::kUnknown, "failed, and its status does not say why");
  fault.blame_order = PodFault::BlameOrder::kUnexplained;
  if (!member.pod->message.empty()) fault.evidence.push_back({Evidence::kPod, "Status", Cite(member.pod->message)});
  return fault;
}

void SharpenWithLog(const Inquiry& inquiry, const LogReading& log, PodFault& fault) {
  // A node reports the faults of all its GPUs, its neighbours' too.
  const bool died_of_its_own_bug =
      fault.cause == Cause::kGpuHardwareError && log.finding && log.finding->is_fatal &&
      log.finding->role == LogFinding::Role::kRoot && !log.finding->blames_node &&
      !Mentions(*log.finding, {"cuda", "cublas", "cudnn", "nccl", "gpu", "nvml", "hip", "xla", "device"});
  // Some servers kill their own process tree after an error, which gives exit 137 too.
  const bool killed_itself = fault.cause == Cause::kMemoryLimit && fault.is_guess && log.finding &&
                             log.finding->is_fatal && log.finding->role == LogFinding::Role::kRoot &&
                             log.finding->cause == Cause::kApplicationError && fault.exit != nullptr &&
                             log.finding->at + 30s >= fault.exit->finished_at;
  if (died_of_its_own_bug || killed_itself) fault = FindPodFault(inquiry, *fault.member, fault.cause);
  fault.log = &log;
  if (!log.finding || !fault.is_guess || fault.exit == nullptr || !BearsOnExit(*log.finding, *fault.exit)) return;
  const LogFinding& finding = *log.finding;
  if (finding.role == LogFinding::Role::kVictim) {
    if (!CanBeAVictim(inquiry.run, finding)) return;
    fault.blame_order = finding.was_stopped ? PodFault::BlameOrder::kStopped : PodFault::BlameOrder::kVictim;
    if (!finding.was_stopped && IsSet(finding.at)) fault.at = std::min(fault.at, finding.at);
    return;
  }
  const bool is_root = finding.role == LogFinding::Role::kRoot;
  const bool is_specific = finding.cause != Cause::kApplicationError;
  const Container* container = fault.pod().spec->FindContainer(fault.container->name);
  const bool has_limit = container != nullptr && container->limits.Get("memory") > 0;
  if (finding.is_killed_worker && !has_limit && fault.exit->reason != "OOMKilled") {
    fault.predicate = "had a worker killed by SIGKILL";
    fault.next_steps = {
        "It has no memory limit, so the signal came from a person, a script, or a node that ran out of memory."};
  } else if (is_specific && finding.cause != fault.cause) {
    TakeCauseFrom(inquiry, finding, fault);
    // A launcher tells of workers in other pods.
    if (finding.is_killed_worker && has_limit && fault.member->role != "launcher")
      fault.evidence.push_back(
          {Evidence::kPod, "Its memory limit", FormatAmount("memory", container->limits.Get("memory"))});
  } else if (!is_specific && !finding.predicate.empty()) {
    fault.evidence.push_back({Evidence::kPod, "", Say("It {}.", finding.predicate)});
  }
  if (finding.process_rank && fault.member->rank && finding.process_rank != fault.member->rank)
    fault.evidence.push_back(
        {Evidence::kPod, "", Say("That line was printed by its process with global rank {}.", *finding.process_rank)});
  // An error that it printed shortly before it was stopped is its own all the same.
  if (is_root) fault.blame_order = PodFault::BlameOrder::kOwnAccount;
  // The culprit can be the last to exit, so what counts is when it spoke.
  if (is_root && IsSet(finding.at)) fault.at = std::min(fault.at + 1s, finding.at);
}

void AdviseRetryElsewhere(const Inquiry& inquiry, PodFault& fault) {
  const Text& name = fault.pod().node;
  fault.next_steps = {
      inquiry.run.final ? "The run is not at fault: submit it again unchanged, as a retry on another node may succeed."
                        : InPlace("The run is not at fault, and a retry on another node may succeed. It recovers by "
                                  "itself once the pod is replaced.")};
  const Node* node = inquiry.snapshot.NodeOf(fault.pod());
  if (node != nullptr && node->is_usable() && fault.cause == Cause::kGpuHardwareError) {
    fault.next_steps.push_back(KubectlOnNode("cordon", name));
  } else if (node != nullptr) {
    fault.next_steps.push_back(KubectlOnNode("describe node", name));
  }
}

Phrase RanPastDeadline(std::optional<std::int64_t> seconds) {
  return Say("ran past its deadline{}", seconds ? " of " + FormatAge(SecondsToDuration(*seconds)) : "");
}

}  // namespace runlens
