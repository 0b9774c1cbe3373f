#include "history/records/observation.h"

#include <algorithm>
#include <set>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "history/records/periods.h"
#include "inventory/gpus.h"
#include "inventory/multikueue.h"
#include "inventory/nodes/device_index.h"
#include "inventory/pod_health.h"
#include "inventory/waiting_since.h"
#include "model/namespace.h"
#include "model/nomad.h"
#include "model/openrl.h"

namespace runlens {
namespace {

Time Earlier(Time a, Time b) { return IsSet(a) && IsSet(b) ? std::min(a, b) : std::max(a, b); }

Time TrueSince(const Object& object, std::string_view type) {
  const Condition* condition = object.TrueCondition(type);
  return condition == nullptr ? Time() : WholeSeconds(condition->changed_at);
}

Time FirstStartOf(const Pod& pod) {
  Time first;
  for (const ContainerStatus& status : pod.statuses) {
    const Container* container = pod.spec->FindContainer(status.name);
    if (container != nullptr && container->role != Container::Role::kMain) continue;
    first = Earlier(first, Earlier(status.state.started_at, status.previous.started_at));
  }
  return WholeSeconds(first);
}

Time BeginningOf(const Pod& pod) {
  if (pod.node.empty()) return {};
  const Time known = Earlier(Earlier(TrueSince(pod, "PodScheduled"), pod.started_at), FirstStartOf(pod));
  return WholeSeconds(IsSet(known) ? known : pod.created_at);
}

// A pod that is stopped before its first start, or while it waits to restart, has held its node since its last exit.
bool MayEndLater(const Pod& pod) {
  const auto may_have_waited = [](const ContainerStatus& status) {
    return status.restarts > 0 || (status.state.is_terminated() && !IsSet(status.state.finished_at));
  };
  return pod.phase == Pod::Phase::kFailed &&
         (!IsSet(pod.last_exit_at()) || std::ranges::any_of(pod.statuses, may_have_waited));
}

// Null too if the pod had ended by then: a drain marks the finished pods that it removes like all others.
const Condition* DisruptionOf(const Pod& pod) {
  const Condition* target = pod.TrueCondition("DisruptionTarget");
  if (target == nullptr || !pod.is_finished() || !IsSet(target->changed_at)) return target;
  // A kubelet that rejects or evicts a pod gives a reason, and such a pod needs no eviction to end.
  if (target->reason == "EvictionByEvictionAPI" && !pod.reason.empty()) return nullptr;
  const bool had_ended = !MayEndLater(pod) && IsSet(pod.last_exit_at()) && pod.last_exit_at() < target->changed_at;
  return had_ended ? nullptr : target;
}

Time EndOf(const Pod& pod) {
  if (!pod.is_finished()) return {};
  if (IsSet(pod.last_exit_at())) return WholeSeconds(pod.last_exit_at());
  // A pod that was rejected or lost has no exit, and its last change of condition stands in.
  Time last;
  for (const Condition& condition : pod.conditions) {
    const bool is_later = condition.type == "DisruptionTarget" && DisruptionOf(pod) == nullptr;
    if (condition.type != "PodScheduled" && !is_later) last = std::max(last, condition.changed_at);
  }
  return WholeSeconds(last);
}

// What took the pod's place away, if something did on purpose.
std::string_view DisplacementOf(const Pod& pod) {
  const Allocation* allocation = AsAllocation(&pod);
  if (allocation != nullptr && !allocation->preempted_by.empty()) return "preempted";
  const Condition* target = DisruptionOf(pod);
  if (target == nullptr) return "";
  if (target->reason == "PreemptionByScheduler") return "preempted by the scheduler";
  return target->reason == "EvictionByEvictionAPI" ? "evicted, as by a drain" : "";
}

Fate FateOf(const RunPod& member) {
  const Pod& pod = *member.pod;
  if (!DisplacementOf(pod).empty()) return Fate::kPreempted;
  if (DisruptionOf(pod) != nullptr && pod.phase != Pod::Phase::kSucceeded) return Fate::kFailed;
  // Being deleted makes a pod exit, with any code.
  const bool was_removed_after_its_end = pod.is_finished() && pod.TrueCondition("DisruptionTarget") != nullptr;
  if (pod.is_deleting() && !was_removed_after_its_end) return Fate::kNone;
  if (pod.phase == Pod::Phase::kSucceeded) return Fate::kSucceeded;
  return IsFailing(member.health) ? Fate::kFailed : Fate::kNone;
}

std::vector<std::string> DevicesClaimedBy(const Pod& pod, const Snapshot& snapshot) {
  std::set<std::string> units;
  for (const Text& name : pod.device_claims) {
    const auto* claim = snapshot.Find<DeviceClaim>(pod.ns, name);
    if (claim == nullptr) continue;
    for (const DeviceAllocation& allocation : claim->devices) {
      if (auto unit = snapshot.devices().UnitOf(allocation)) units.insert(*std::move(unit));
    }
  }
  return {units.begin(), units.end()};
}

PodRecord ObservationOfPod(const RunPod& member, const Snapshot& snapshot) {
  const Pod& pod = *member.pod;
  const bool is_being_stopped = pod.is_deleting() && !pod.is_finished() && pod.system == System::kKubernetes;
  PodRecord record{.uid = pod.uid.str(),
                   .name = pod.name.str(),
                   .node = pod.node.str(),
                   .role = member.role.str(),
                   .rank = member.rank,
                   .phase = std::string(PhaseName(pod.phase)),
                   .problem = DescribeProblem(pod, snapshot),
                   .restarts = pod.restarts(),
                   .is_current = member.is_current,
                   .is_finished = pod.is_finished(),
                   .gpus = CountGpus(pod.spec->requests),
                   .began_at = BeginningOf(pod),
                   .running_at = FirstStartOf(pod),
                   .stopped_at = is_being_stopped ? WholeSeconds(snapshot.now()) : Time(),
                   .ended_at = EndOf(pod),
                   .fate = FateOf(member),
                   .may_end_later = MayEndLater(pod)};
  // A finished pod's claim can since have been given other devices.
  if (pod.holds_resources()) record.devices = DevicesClaimedBy(pod, snapshot);
  const Node* node = record.gpus > 0 || !record.devices.empty() ? snapshot.NodeOf(pod) : nullptr;
  if (node != nullptr) record.accelerator = GpusOfNode(*node, snapshot).accelerator.str();
  return record;
}

void AddMoment(RunRecord& record, Time at, std::string_view event, std::string detail, std::string_view of,
               std::string_view evicted_pod = {}) {
  if (!IsSet(at)) return;
  record.moments.push_back({WholeSeconds(at), std::string(event), std::move(detail),
                            fmt::format("{} {} {}", event, of, ToUnixSeconds(at)), false, std::string(evicted_pod)});
}

void AddPastOfPod(const Pod& pod, RunRecord& record) {
  if (!MirrorsWorkersPod(pod)) record.waits.push_back({WholeSeconds(pod.created_at), TrueSince(pod, "PodScheduled")});
  if (const std::string_view how = DisplacementOf(pod); !how.empty()) {
    const Time at = TrueSince(pod, "DisruptionTarget");
    AddMoment(record, IsSet(at) ? at : pod.last_exit_at(), "evicted", fmt::format("pod {} was {}", pod.name, how),
              pod.uid, pod.uid);
  }
  for (const ContainerStatus& status : pod.statuses) {
    if (status.restarts == 0 || !status.previous.is_terminated() || status.state.is_waiting()) continue;
    AddMoment(record, status.previous.finished_at, "restarted",
              fmt::format("container {} of {}, after exit {}", status.name, pod.name, status.previous.exit_code),
              fmt::format("{}/{}", pod.uid, status.name));
  }
}

void AddPastOfWorkload(const Workload& workload, RunRecord& record) {
  const Time admitted_at = TrueSince(workload, "Admitted");
  AddMoment(record, admitted_at, "admitted", "", workload.uid);
  const Condition* evicted = workload.FindCondition("Evicted");
  // Its message names the preemptor, which not every reader may know of.
  if (evicted != nullptr && evicted->is_true() && IsSet(evicted->changed_at)) {
    AddMoment(record, evicted->changed_at, "evicted", evicted->reason.str(), workload.uid);
    record.moments.back().is_queue_eviction = !evicted->reason.view().starts_with("Deactivated");
  }
  const bool is_first_wait = evicted == nullptr && workload.evictions.empty();
  const Time queued_at = is_first_wait ? WholeSeconds(workload.created_at) : TrueSince(workload, "Requeued");
  // Under MultiKueue, the wait for admission counts on the manager, and the wait for nodes on the worker.
  if (!IsCopy(workload)) record.waits.push_back({queued_at, admitted_at});
}

Time FailureTimeOf(const Run& run, Time now) {
  Time last;
  for (const RunPod& member : run.pods) {
    if (!IsFailing(member.health)) continue;
    for (const ContainerStatus& status : member.pod->statuses)
      last = std::max({last, status.state.finished_at, status.previous.finished_at});
  }
  return IsSet(last) ? last : now;
}

// Each kind has a watch of its own, so a run can be seen beside the namespace that had the name before or after.
void AddNamespace(const Snapshot& snapshot, RunRecord& record) {
  if (record.system != System::kKubernetes || !snapshot.IsComplete(Kind::kNamespace)) return;
  const auto* space = snapshot.Find<Namespace>({}, record.ns);
  if (space == nullptr || space->is_deleting() || space->created_at > record.created_at) return;
  record.namespace_uid = space->uid.str();
  record.namespace_created_at = WholeSeconds(space->created_at);
}

}  // namespace

RunRecord IdentityOf(const Run& run) {
  return {.uid = run.uid.str(),
          .cluster_uid = run.uid.str(),
          .run_id = run.id,
          .system = run.system,
          .ns = run.ns.str(),
          .kind = run.kind.str(),
          .group = run.group.str(),
          .name = run.name.str(),
          .created_at = WholeSeconds(run.created_at)};
}

RunRecord IdentityOf(const RunRecord& record) {
  return {.uid = record.uid,
          .cluster_uid = record.cluster_uid,
          .run_id = record.run_id,
          .system = record.system,
          .ns = record.ns,
          .kind = record.kind,
          .group = record.group,
          .name = record.name,
          .created_at = record.created_at};
}

RunRecord DeletionOf(RunRecord identity, Time at, Time absent_since, bool follows_gap) {
  identity.seen_at = identity.deleted_at = WholeSeconds(at);
  identity.absent_since = WholeSeconds(absent_since);
  identity.follows_gap = follows_gap;
  return identity;
}

RunRecord ObservationOf(const Run& run, const Snapshot& snapshot) {
  RunRecord record = IdentityOf(run);
  record.seen_at = WholeSeconds(snapshot.now());
  if (run.is_leftover()) record.stopped_at = record.seen_at;
  AddNamespace(snapshot, record);
  record.labels = LabelsOf(run);
  RunHead head{.status = {.lifecycle = run.lifecycle, .final = run.final},
               .completed_at = WholeSeconds(run.completed_at),
               .local_queue = run.local_queue.str(),
               .is_whole = run.root == nullptr ? !record.has_own_uid() : !run.root->is_deleting(),
               .facts = FactsOf(run)};
  for (const RunPod& member : run.pods) {
    record.pods.push_back(ObservationOfPod(member, snapshot));
    AddPastOfPod(*member.pod, record);
  }
  for (const WorkloadPtr& workload : run.workloads) AddPastOfWorkload(*workload, record);
  for (const Text& node : run.Nodes()) record.nodes.push_back(node.str());
  if (run.lifecycle == Lifecycle::kFailed && !run.final)
    AddMoment(record, FailureTimeOf(run, snapshot.now()), "failed", "", "");
  if (run.lifecycle == Lifecycle::kWaiting && head.is_whole && FindDispatched(run) == nullptr)
    record.waiting_since = WholeSeconds(WaitingSince(run));
  if (RecordOf(run) != nullptr)
    head.aliases = {MaskSecrets(TitleOf(run)), std::string(CutAtCharacter(run.name, kShortUuidLength))};
  // Shared workers can be older than the run.
  if (record.is_of_openrl()) {
    for (const auto& [name, gpus] : GpuHoldings(run, snapshot)) head.facts.shared_gpus.push_back({name, gpus});
    for (PodRecord& pod : record.pods)
      pod.began_at = IsSet(pod.began_at) ? std::max(pod.began_at, record.created_at) : Time();
    for (Period& wait : record.waits) wait.from = std::max(wait.from, record.created_at);
  }
  record.waits = UnionOf(std::move(record.waits));
  record.head = std::move(head);
  record.has_head = true;
  return record;
}

}  // namespace runlens
