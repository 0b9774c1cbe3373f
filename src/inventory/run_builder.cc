#include "inventory/run_builder.h"

#include <algorithm>
#include <tuple>

#include "base/text/strings.h"
#include "inventory/current_pods.h"
#include "inventory/gpus.h"
#include "inventory/lifecycle.h"
#include "inventory/openrl_lifecycle.h"
#include "inventory/ownership.h"
#include "inventory/pod_health.h"
#include "inventory/ranks.h"
#include "inventory/workload_slices.h"
#include "kinds/run_kind.h"
#include "model/openrl.h"
#include "model/submitter.h"

namespace runlens {
namespace {

constexpr std::string_view kKueueApiGroup = "kueue.x-k8s.io";

void SortMembersIn(const Family& family, Run& run) {
  run.pods.reserve(std::ranges::count(family.members, Kind::kPod, &Object::kind));
  for (const ObjectPtr& member : family.members) {
    if (member->kind == Kind::kPod) run.pods.push_back({.pod = std::static_pointer_cast<const Pod>(member)});
    if (member->kind == Kind::kOwner) run.owners.push_back(std::static_pointer_cast<const Owner>(member));
    if (member->kind == Kind::kWorkload) run.workloads.push_back(std::static_pointer_cast<const Workload>(member));
  }
  // The order in which objects arrived must not show.
  std::ranges::sort(run.workloads, {}, [](const WorkloadPtr& w) -> const Text& { return w->name; });
  std::ranges::sort(run.owners, {},
                    [&](const OwnerPtr& o) { return std::tuple(o != family.root, o->type.view(), o->name.view()); });
}

bool HasOpenWorkload(const Run& run) {
  return std::ranges::any_of(run.workloads,
                             [](const WorkloadPtr& w) { return !w->is_finished() && !w->is_deleting(); });
}

bool NameAfterRoot(const ObjectPtr& root, Run& run) {
  static const Text kPod = "Pod";
  run.root = root;
  run.name = root->name;
  run.uid = root->uid;
  run.created_at = root->created_at;
  if (const auto* owner = As<Owner>(root.get())) {
    run.kind = owner->type;
    run.group = owner->group;
    run.is_background = KindOf(*owner).runs_on_every_node;
    return FindRunKind(*owner) != nullptr || RecordOf(run) != nullptr || !run.pods.empty() || HasOpenWorkload(run);
  }
  const bool is_pod = root->kind == Kind::kPod;
  run.kind = is_pod ? kPod : "Workload";
  if (!is_pod) run.group = kKueueApiGroup;
  run.is_background = is_pod && (root->annotations.Has("kubernetes.io/config.mirror") ||
                                 (root->owner() != nullptr && root->owner()->kind == "Node"));
  return is_pod || HasOpenWorkload(run);
}

bool NameAfterGroup(const Key& key, const Snapshot& snapshot, Run& run) {
  run.kind = key.group == Key::Group::kOpenRl ? kOpenRlKind : "PodGroup";
  run.name = key.id;
  run.uid = fmt::format("{}/{}/{}", run.ns, ToLower(run.kind), key.id);
  if (run.kind == kOpenRlKind) {
    // Workers that serve one run are named after it, so it is the same run with and without its record.
    if (IsUuid(key.id)) run.uid = key.id;
    return !run.pods.empty() || !run.owners.empty();
  }
  if (!run.workloads.empty()) run.root = run.workloads.front();
  if (!run.pods.empty()) return true;
  // If its pods exist they are in a controller's run, and the Workload is shown there.
  return HasOpenWorkload(run) && std::ranges::none_of(run.root->owners, [&](const OwnerRef& pod) {
           return snapshot.FindByUid(pod.uid) != nullptr;
         });
}

bool NameAfterReference(const Family& family, Run& run) {
  const Object& child = *family.members.front();
  const auto reference = std::ranges::find(child.owners, family.key.id, &OwnerRef::uid);
  run.kind = reference == child.owners.end() ? Text("Workload") : reference->kind;
  run.group = reference == child.owners.end() ? kKueueApiGroup : reference->group();
  run.name = reference == child.owners.end() ? child.name : reference->name;
  run.uid = family.key.id;
  run.is_background = KindOf(run).runs_on_every_node;
  const bool has_pods = std::ranges::any_of(run.pods, [](const RunPod& p) { return !p.pod->is_deleting(); });
  const bool has_owners = std::ranges::any_of(run.owners, [](const OwnerPtr& o) {
    return !o->is_deleting() && !KindOf(*o).is_revision && FindRunKind(*o) != nullptr;
  });
  if (has_pods || has_owners || HasOpenWorkload(run)) return true;
  // Pods that outlive a deleted owner hold their GPUs for all of their grace period.
  run.outcome = Run::Outcome::kStopped;
  return std::ranges::any_of(run.pods, [](const RunPod& p) { return p.pod->holds_resources(); });
}

// Returns whether the family is a run at all.
bool Name(const Family& family, const Snapshot& snapshot, Run& run) {
  run.ns = family.key.ns;
  run.system = family.members.front()->system;
  // Its pods, nodes and logs are those of the cluster.
  if (run.system == System::kOpenRl) run.system = System::kKubernetes;
  if (family.root != nullptr) return NameAfterRoot(family.root, run);
  run.created_at = (*std::ranges::min_element(family.members, {}, &Object::created_at))->created_at;
  return family.key.group != Key::Group::kNone ? NameAfterGroup(family.key, snapshot, run)
                                               : NameAfterReference(family, run);
}

Amount GpusOfSets(const std::vector<PodSet>& sets) {
  Amount total = 0;
  for (const PodSet& set : sets)
    total = SaturatingAdd(total, SaturatingMultiply(CountGpus(set.spec->requests), set.count));
  return total;
}

// Under DRA the pods ask for claims, and only Kueue's own sums name the devices.
Amount GpusAskedOfKueue(const Workload& workload) {
  Amount summed = 0;
  for (const PodSetRequests& set : workload.requests) summed = SaturatingAdd(summed, CountGpus(set.total));
  Amount charged = 0;
  for (const PodSetAssignment& set : workload.assignments) charged = SaturatingAdd(charged, CountGpus(set.usage));
  const Amount declared = GpusOfSets(workload.pod_sets);
  return declared > 0 ? declared : std::max(summed, charged);
}

std::vector<ObjectPtr> MembersOf(const Run& run) {
  std::vector<ObjectPtr> members(run.owners.begin(), run.owners.end());
  members.insert(members.end(), run.workloads.begin(), run.workloads.end());
  for (const RunPod& member : run.pods) members.push_back(member.pod);
  return members;
}

void CountGpusOf(Run& run, const Snapshot& snapshot) {
  std::vector<const Pod*> holding;
  std::vector<const Pod*> current;
  for (const RunPod& member : run.pods) {
    if (member.pod->holds_resources()) holding.push_back(member.pod.get());
    if (member.is_current && !member.pod->is_finished()) current.push_back(member.pod.get());
  }
  run.gpus_held = GpusOfPods(holding, snapshot);
  Amount declared = 0;
  for (const OwnerPtr& owner : run.owners) {
    if (declared == 0) declared = GpusOfSets(owner->pod_sets);
  }
  Amount queued = 0;
  std::vector<std::string_view> replaced;
  for (const WorkloadPtr& workload : run.workloads) {
    const std::string_view slice = workload->is_finished() ? "" : NameOfReplacedSlice(*workload);
    if (!slice.empty()) replaced.push_back(slice);
  }
  for (const WorkloadPtr& workload : run.workloads) {
    if (std::ranges::count(replaced, workload->name.view()) > 0) continue;
    if (!workload->is_finished() || run.workloads.size() == 1)
      queued = SaturatingAdd(queued, GpusAskedOfKueue(*workload));
  }
  const Pod* bare_pod = As<Pod>(run.root.get());
  run.gpus_requested = std::max({declared, queued, current == holding ? run.gpus_held : GpusOfPods(current, snapshot),
                                 bare_pod == nullptr ? 0 : CountGpus(bare_pod->spec->requests)});
}

}  // namespace

std::string RunIdOf(const Run& run, bool has_twin) {
  const std::string kind = has_twin && !run.group.empty() ? fmt::format("{}.{}", ToLower(run.kind), run.group)
                                                          : KindAsTyped(run.kind, run.group);
  return fmt::format("{}/{}/{}", run.ns, kind, run.name);
}

BuiltRun BuildRun(const Family& family, const Snapshot& snapshot) {
  if (family.members.empty()) return {};
  auto run = std::make_shared<Run>();
  SortMembersIn(family, *run);
  if (!Name(family, snapshot, *run)) return {};
  run->id = RunIdOf(*run);
  run->local_queue =
      run->workloads.empty() ? run->labels().Get("kueue.x-k8s.io/queue-name") : run->workloads.front()->local_queue;

  Time recheck_at;
  for (RunPod& member : run->pods) {
    const PodAssessment assessment = AssessPod(*member.pod, snapshot);
    member.health = assessment.health;
    recheck_at = EarlierOf(recheck_at, assessment.holds_until);
  }
  AssignRanks(*run);
  run->submitter = ClaimedSubmitter(*run);
  if (IsDescribedByOpenRl(*run)) {
    SettleOpenRlRun(*run, snapshot);
    return {std::move(run), recheck_at};
  }
  if (!run->is_leftover()) ReadOutcome(*run);
  run->pods_wanted = PodsWanted(*run);
  MarkCurrentPods(*run);
  recheck_at = EarlierOf(recheck_at, DecideLifecycle(*run, snapshot));
  CountGpusOf(*run, snapshot);
  return {std::move(run), recheck_at};
}

const OwnerRef* ReferenceToUnreadRoot(const Run& run) {
  if (run.root != nullptr) return nullptr;
  for (const ObjectPtr& member : MembersOf(run)) {
    if (const auto found = std::ranges::find(member->owners, run.uid, &OwnerRef::uid); found != member->owners.end())
      return &*found;
  }
  return nullptr;
}

RunPtr WithRoot(const RunPtr& run, const ObjectPtr& root, const Snapshot& snapshot) {
  Family family{OwnKey(*root), root, MembersOf(*run)};
  family.members.insert(family.members.begin(), root);
  const RunPtr joined = BuildRun(family, snapshot).run;
  if (joined == nullptr) return run;
  Run same = *joined;
  same.id = run->id;
  return std::make_shared<const Run>(std::move(same));
}

}  // namespace runlens
