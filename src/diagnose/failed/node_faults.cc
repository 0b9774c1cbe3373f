#include <algorithm>
#include <utility>

#include <array>
#include "base/text/strings.h"
#include "diagnose/failed/fault.h"
#include "diagnose/gpu_faults.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

// Monitors report a fault some time after the process has met it.
constexpr Duration kReportDelay = 5min;

struct PodEnding {
  std::string_view reason;    // Of the pod's status or its DisruptionTarget; a prefix.
  std::string_view fragment;  // Of the message beside it.
  Cause cause;
  std::string_view participle;  // "{}" is the node.
};

// First match wins.
constexpr PodEnding kEndings[] = {
    {"", "ephemeral local storage usage exceeds", Cause::kStorageLimit,
     "evicted for exceeding its ephemeral-storage limit"},
    {"", "exceeded its local ephemeral storage limit", Cause::kStorageLimit,
     "evicted for exceeding its ephemeral-storage limit"},
    {"", "Usage of EmptyDir volume", Cause::kStorageLimit,
     "evicted for exceeding the size limit of an emptyDir volume"},
    {"", "node shutdown", Cause::kNodeLost, "stopped when node {} shut down"},
    {"", "node is shutting down", Cause::kNodeLost, "refused by node {}, which was shutting down"},
    {"NodeShutdown", "", Cause::kNodeLost, "stopped when node {} shut down"},
    {"Shutdown", "", Cause::kNodeLost, "stopped when node {} shut down"},
    {"NodeLost", "", Cause::kNodeLost, "lost with node {}"},
    {"DeletionByPodGC", "", Cause::kNodeLost, "lost with node {}"},
    {"UnexpectedAdmissionError", "GPU is lost", Cause::kGpuHardwareError, "refused by node {}, which has lost a GPU"},
    {"UnexpectedAdmissionError", "", Cause::kNodeRejected, "refused by node {}, which could not allocate its devices"},
    {"OutOf", "", Cause::kNodeRejected, "refused by node {}, which had no room after all"},
    {"Evicted", "", Cause::kNodePressure, "evicted by node {}, which was under pressure"},
    {"", "Pod was rejected", Cause::kNodeRejected, "refused by node {}"},
    {"NodeAffinity", "", Cause::kNodeRejected, "refused by node {}, whose labels no longer match"},
    {"TopologyAffinityError", "", Cause::kNodeRejected, "refused by node {}, which could not align its devices"},
    {"Preempting", "", Cause::kDisrupted, "preempted on node {} for a critical pod"},
    {"TerminationByKubelet", "", Cause::kNodePressure, "evicted by node {}, which was under pressure"},
    {"PreemptionByScheduler", "", Cause::kDisrupted, "preempted by the scheduler on node {}"},
    {"EvictionByEvictionAPI", "", Cause::kDisrupted, "evicted from node {}, as a drain or an autoscaler does"},
    {"DeletionByTaintManager", "", Cause::kDisrupted, "evicted from node {} by a NoExecute taint"},
};

const PodEnding* FindEnding(std::string_view reason, std::string_view message) {
  const auto* row = std::ranges::find_if(
      kEndings, [&](const PodEnding& e) { return reason.starts_with(e.reason) && Contains(message, e.fragment); });
  return row == std::end(kEndings) ? nullptr : row;
}

// A pod that had already exited when it was evicted was not killed by that.
const Condition* FatalDisruption(const Suspect& suspect) {
  const Condition* disruption = suspect.pod.TrueCondition("DisruptionTarget");
  const bool exited_before = disruption != nullptr && suspect.exit != nullptr && IsSet(suspect.exit->finished_at) &&
                             suspect.exit->finished_at + 5s < disruption->changed_at &&
                             disruption->reason != "TerminationByKubelet";
  return exited_before ? nullptr : disruption;
}

// A node that has come back looks healthy, and only its events tell that it was away.
const Event* FindNodeUpset(const Suspect& suspect, Time at) {
  const Node* node = suspect.inquiry.is_brief() ? nullptr : suspect.inquiry.snapshot.NodeOf(suspect.pod);
  if (node == nullptr) return nullptr;
  for (const Event* event : suspect.inquiry.snapshot.EventsOf(*node)) {
    const auto is_in_reason = [&](std::string_view word) { return Contains(event->reason, word); };
    const bool is_upset =
        std::ranges::any_of(std::array{"Reboot", "Preempt", "Spot", "Terminat", "Shutdown"}, is_in_reason);
    // A pod that was refused has no exit to date it.
    const auto is_near = [&](Time time) { return std::chrono::abs(event->last_at - time) <= 2 * kReportDelay; };
    if (is_upset && (is_near(at) || is_near(suspect.inquiry.run.completed_at))) return event;
  }
  return nullptr;
}

PodFault FromOutside(const Suspect& suspect, Cause cause, Phrase predicate) {
  PodFault fault = suspect.NewFault(cause, std::move(predicate));
  fault.blame_order = PodFault::BlameOrder::kFromOutside;
  fault.blames = PodFault::Blames::kNode;
  if (const Condition* disruption = FatalDisruption(suspect)) fault.at = std::min(fault.at, disruption->changed_at);
  AdviseRetryElsewhere(suspect.inquiry, fault);
  if (const Event* event = FindNodeUpset(suspect, fault.at)) {
    fault.evidence.push_back({Evidence::kNode, "Node", EvidenceOf(*event, suspect.inquiry.snapshot).text});
  }
  return fault;
}

PodFault NodeIsLost(const Suspect& suspect) {
  const Snapshot& snapshot = suspect.inquiry.snapshot;
  const Node* node = snapshot.NodeOf(suspect.pod);
  const Condition* readiness = node == nullptr ? nullptr : node->FindCondition("Ready");
  const Phrase name = NameNode(suspect.pod.node);
  std::string_view state = snapshot.IsComplete(Kind::kNode) && node == nullptr ? "is gone" : "was lost";
  if (readiness != nullptr && !readiness->is_true())
    state = readiness->status == "Unknown" ? "is unreachable" : "is not ready";
  PodFault fault = FromOutside(suspect, Cause::kNodeLost,
                               Say("{} on node {}, which {}", suspect.pod.is_finished() ? "was" : "is", name, state));
  fault.brief = Say("node {} {}", name, state);
  if (readiness != nullptr && !readiness->is_true()) {
    fault.at = readiness->changed_at;
    fault.evidence.push_back({Evidence::kNode, "Node",
                              Say("Ready is {}{}: {}", readiness->status, Since(readiness->changed_at, snapshot),
                                  Cite(readiness->message))});
  }
  if (suspect.pod.phase == Pod::Phase::kRunning) {
    fault.evidence.push_back(
        {Evidence::kPod, "Status", "The pod's status still says Running, because only that node could update it."});
  }
  return fault;
}

// The node itself reported a GPU fault while the pod held its GPUs.
std::optional<PodFault> GpuFailed(const Suspect& suspect, Time ended_at) {
  const Pod& pod = suspect.pod;
  const Node* node = suspect.inquiry.snapshot.NodeOf(pod);
  if (suspect.ruled_out == Cause::kGpuHardwareError || !MayHoldGpus(pod)) return std::nullopt;
  const auto is_timely = [&](Time at) {
    return at >= std::max(pod.created_at, ended_at - 30min) && at <= ended_at + kReportDelay;
  };
  const auto blame = [&](const std::string& what, Time at, Evidence evidence) {
    PodFault fault =
        FromOutside(suspect, Cause::kGpuHardwareError, Say("hit a GPU fault on node {}: {}", NameNode(pod.node), what));
    fault.blames = PodFault::Blames::kPod;
    fault.at = std::min(fault.at, at);
    fault.exit = suspect.exit;
    fault.evidence.push_back(std::move(evidence));
    return fault;
  };
  if (const ContainerStatus* status = suspect.assessment.container;
      status != nullptr && !status->unhealthy_devices.empty()) {
    return blame("its device is unhealthy", ended_at,
                 {Evidence::kPod, "Status", Say("Device {} is Unhealthy.", status->unhealthy_devices.front())});
  }
  if (node == nullptr) return std::nullopt;
  for (const Condition& condition : node->conditions) {
    const std::optional<std::string> what =
        condition.is_true() && is_timely(condition.changed_at) ? ReadGpuFault(condition) : std::nullopt;
    if (what)
      return blame(*what, condition.changed_at,
                   {Evidence::kNode, "Node", Say("{}: {}", condition.type, Cite(condition.message))});
  }
  for (const Event* event : suspect.inquiry.snapshot.EventsOf(*node)) {
    const std::optional<std::string> what =
        is_timely(event->last_at) ? ReadGpuFault(event->message.view()) : std::nullopt;
    if (what) return blame(*what, event->last_at, EvidenceOf(*event, suspect.inquiry.snapshot));
  }
  return std::nullopt;
}

// It was stopped, or lost track of, just as its node went down.
bool WentDownWithNode(const Suspect& suspect) {
  const ContainerState* exit = suspect.exit;
  if (exit == nullptr || !suspect.pod.is_finished() || exit->reason == "OOMKilled") return false;
  const bool was_stopped = exit->exit_code == kTerminatedExit || exit->reason == "ContainerStatusUnknown";
  const Node* node = suspect.inquiry.snapshot.NodeOf(suspect.pod);
  if (node == nullptr) return was_stopped && suspect.inquiry.snapshot.IsComplete(Kind::kNode);
  const Condition* readiness = node->FindCondition("Ready");
  if (readiness == nullptr || readiness->is_true() || (!was_stopped && exit->exit_code != kKilledExit)) return false;
  return !IsSet(exit->finished_at) || readiness->changed_at <= exit->finished_at + kReportDelay;
}

PodFault FaultOf(const PodEnding& ending, std::string_view message, const Suspect& suspect) {
  const Phrase participle = Say(ending.participle, NameNode(suspect.pod.node));
  PodFault fault = FromOutside(suspect, ending.cause, Say("was {}", participle));
  if (!message.empty()) fault.evidence.push_back({Evidence::kPod, "Status", Cite(message)});
  if (ending.cause == Cause::kGpuHardwareError) fault.blames = PodFault::Blames::kPod;
  if (ending.cause == Cause::kDisrupted) {
    fault.blames = PodFault::Blames::kNobody;
    fault.next_steps.resize(1);
  }
  if (ending.cause == Cause::kStorageLimit) {
    fault.participle = participle;
    fault.blames = PodFault::Blames::kPod;
    fault.next_steps = {MendOrResubmit(suspect.inquiry.run, "with a higher limit, or with its data on a volume")};
  }
  if (const std::string_view resource = Before(After(message, "low on resource: "), "."); !resource.empty()) {
    fault.predicate = Say("was evicted by node {}, which was low on {}", NameNode(suspect.pod.node), resource);
    fault.next_steps.insert(
        fault.next_steps.begin() + 1,
        Say("Pods that use more {} than they request are evicted first, so check its request.", resource));
  }
  return fault;
}

}  // namespace

std::optional<PodFault> FindNodeFault(const Suspect& suspect) {
  const Pod& pod = suspect.pod;
  const Snapshot& snapshot = suspect.inquiry.snapshot;
  if (suspect.assessment.health == PodHealth::kLost) return NodeIsLost(suspect);
  const Condition* disruption = FatalDisruption(suspect);
  std::string_view message = pod.message;
  const PodEnding* ending = pod.reason.empty() ? nullptr : FindEnding(pod.reason, message);
  if (ending == nullptr && disruption != nullptr) {
    message = disruption->message;
    ending = FindEnding(disruption->reason, message);
  }
  // A drain is often only the consequence of a fault.
  const bool exited_by_itself = ending == nullptr && suspect.exit != nullptr && suspect.exit->reason != "OOMKilled";
  const bool is_disrupted = ending != nullptr && ending->cause == Cause::kDisrupted;
  if (exited_by_itself || is_disrupted) {
    if (std::optional<PodFault> fault = GpuFailed(suspect, suspect.NewFault(Cause::kNone, "").at)) return fault;
  }
  if (ending == nullptr) return WentDownWithNode(suspect) ? std::optional(NodeIsLost(suspect)) : std::nullopt;
  const Node* node = snapshot.NodeOf(pod);
  const bool node_is_down = node == nullptr ? snapshot.IsComplete(Kind::kNode) : !node->is_ready();
  const bool was_preempted = ending->reason.starts_with("Preempt");
  return is_disrupted && node_is_down && !was_preempted ? NodeIsLost(suspect) : FaultOf(*ending, message, suspect);
}

}  // namespace runlens
