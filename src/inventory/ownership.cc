#include "inventory/ownership.h"

#include "base/text/strings.h"
#include "kinds/run_kind.h"
#include "model/openrl.h"

namespace runlens {
namespace {

// What these own is a run of its own: each start of a schedule, and each static pod.
bool EndsTheClimb(const OwnerRef& owner) {
  return owner.kind == "CronJob" || owner.kind == "CronWorkflow" || owner.kind == "ScheduledSparkApplication" ||
         owner.kind == "RayCronJob" || owner.kind == "Node";
}

std::optional<Key> OwnerKey(const Object& member) {
  const OwnerRef* owner = member.owner();
  if (owner == nullptr || EndsTheClimb(*owner)) return std::nullopt;
  return Key{member.ns, owner->uid};
}

std::optional<Key> ParentOfPod(const Object& pod) {
  const OwnerRef* owner = pod.owner();
  if (owner != nullptr ? owner->kind == "Workload" && owner->group() == kOpenRlGroup
                       : pod.name.view().starts_with("orw-")) {
    // Its Workload hangs there too, but may not have been read.
    const Text& runtime = pod.labels.Get("timeslice.io/owner");
    if (!runtime.empty()) return Key{pod.ns, runtime, Key::Group::kOpenRl};
  }
  if ((owner == nullptr || !owner->is_controller) && !PodGroupName(pod).empty()) {
    return Key{pod.ns, PodGroupName(pod), Key::Group::kPodGroup};
  }
  return OwnerKey(pod);
}

std::optional<Key> ParentOfWorkload(const Object& workload) {
  const OwnerRef* owner = workload.owner();
  const bool is_owned_by_pods = owner == nullptr || owner->kind == "Pod";
  const bool is_for_group =
      workload.annotations.Has("kueue.x-k8s.io/is-group-workload") || (owner != nullptr && !owner->is_controller);
  if (is_owned_by_pods && is_for_group) return Key{workload.ns, workload.name, Key::Group::kPodGroup};
  if (owner != nullptr) return OwnerKey(workload);
  const Text& job_uid = workload.labels.Get("kueue.x-k8s.io/job-uid");
  return job_uid.empty() ? std::nullopt : std::optional(Key{workload.ns, job_uid});
}

}  // namespace

std::optional<Key> ParentKey(const Object& member) {
  if (member.kind == Kind::kPod) return ParentOfPod(member);
  if (member.kind == Kind::kWorkload) return ParentOfWorkload(member);
  // OpenRL has a Workload for each worker, so climbing would give a run for each.
  if (const auto* worker = AsOpenRlWorkload(&member)) return Key{member.ns, worker->owner_id, Key::Group::kOpenRl};
  // A DaemonSet stays in the background even when an operator owns it.
  const Owner* owner = As<Owner>(&member);
  return owner != nullptr && KindOf(*owner).runs_on_every_node ? std::nullopt : OwnerKey(member);
}

const Text& PodGroupName(const Object& pod) { return pod.AnnotationOrLabel("kueue.x-k8s.io/pod-group-name"); }

}  // namespace runlens
