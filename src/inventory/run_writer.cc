#include "inventory/run_writer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "inventory/openrl_join.h"
#include "inventory/ownership.h"
#include "inventory/run_builder.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

// A follower that is further behind than this compares all runs instead.
constexpr std::size_t kChangesRemembered = 4096;
constexpr std::size_t kPrefetchStep = 3;

void NoteChange(InventoryState& state, const Run& run) {
  state.changed_runs.emplace_back(state.version, run.id);
  if (state.changed_runs.size() > kChangesRemembered) {
    state.forgotten_through = state.changed_runs.front().first;
    state.changed_runs.pop_front();
  }
}

bool HasUnboundPods(const Run& run) { return std::ranges::count(run.pods, PodHealth::kUnbound, &RunPod::health) > 0; }

void EraseFrom(OrderedRuns& runs, const RunPtr& run) { runs.erase(std::find(runs.lower_bound(run), runs.end(), run)); }

// `times` is 1 for a run that comes, and -1 for one that goes.
void CountTimeLimits(InventoryState& state, const Run& run, int times) {
  if (run.workloads.empty()) return;
  const bool has_deadline =
      std::ranges::any_of(run.owners, [](const OwnerPtr& owner) { return owner->deadline_seconds.has_value(); }) ||
      std::ranges::any_of(run.pods,
                          [](const RunPod& member) { return member.pod->spec->deadline_seconds.has_value(); });
  for (const WorkloadPtr& workload : run.workloads) {
    const bool is_holder = workload->holds_quota() || workload->is_admitted();
    if (!is_holder || (!has_deadline && !workload->max_execution_seconds)) continue;
    std::int64_t& count = state.holders_with_time_limits[workload->cluster_queue];
    if (count += times; count == 0) state.holders_with_time_limits.erase(workload->cluster_queue);
  }
}

// Returns the run that was there, if any.
RunPtr Drop(InventoryState& state, const Key& key) {
  const auto found = state.runs.find(key);
  if (found == state.runs.end()) return nullptr;
  RunPtr run = found->second;
  state.runs.erase(found);
  state.rechecks.erase(key);
  EraseFrom(state.ordered_runs, run);
  if (HasUnboundPods(*run)) EraseFrom(state.runs_with_unbound_pods, run);
  std::vector<RunPtr>& namesakes = state.runs_by_name[run->name];
  if (std::erase(namesakes, run); namesakes.empty()) state.runs_by_name.erase(run->name);
  CountTimeLimits(state, *run, -1);
  NoteChange(state, *run);
  return run;
}

void Add(InventoryState& state, const Key& key, const BuiltRun& built) {
  state.runs[key] = built.run;
  state.ordered_runs.insert(built.run);
  if (HasUnboundPods(*built.run)) state.runs_with_unbound_pods.insert(built.run);
  state.runs_by_name[built.run->name].push_back(built.run);
  if (IsSet(built.recheck_at)) state.rechecks[key] = built.recheck_at;
  CountTimeLimits(state, *built.run, 1);
  NoteChange(state, *built.run);
}

// A kind that has no usual group is named with its group only while another group's run would share its id.
void TellTwinsApart(InventoryState& state, const RunPtr& changed) {
  if (changed == nullptr || changed->group.empty() || UsualGroupOf(changed->kind)) return;
  std::vector<RunPtr> twins = ValueOrEmpty(state.runs_by_name, changed->name);
  std::erase_if(twins, [&](const RunPtr& run) { return run->ns != changed->ns || run->kind != changed->kind; });
  for (const RunPtr& run : twins) {
    std::string id = RunIdOf(*run, std::ranges::any_of(twins, [&](const RunPtr& r) { return r->group != run->group; }));
    const Key key{run->ns, run->uid};
    if (id == run->id || ValueOrEmpty(state.runs, key) != run) continue;
    auto renamed = std::make_shared<Run>(*run);
    renamed->id = std::move(id);
    const Time recheck_at = ValueOrEmpty(state.rechecks, key);
    Drop(state, key);
    Add(state, key, {std::move(renamed), recheck_at});
  }
}

// The Workloads of the groups that a controller's pods are in, which hang under the groups.
void AddGroupWorkloads(const InventoryState& state, std::vector<ObjectPtr>& members) {
  std::vector<Text> groups;
  for (const ObjectPtr& member : members) {
    if (member->kind != Kind::kPod) continue;
    const Text& group = PodGroupName(*member);
    if (!group.empty() && std::ranges::count(groups, group) == 0) groups.push_back(group);
  }
  for (const Text& group : groups) {
    for (const ObjectPtr& child :
         ValueOrEmpty(state.children, Key{members.front()->ns, group, Key::Group::kPodGroup})) {
      if (child->kind == Kind::kWorkload) members.push_back(child);
    }
  }
}

// Objects lie in memory as they were listed, and a whole cluster is joined much sooner in that order.
void PutInOrderOfMemory(std::vector<Key>& keys) {
  std::ranges::sort(keys, {}, [](const Key& key) { return key.id.view().data(); });
}

void PrefetchObject(const Object& object) {
  __builtin_prefetch(&object);
  __builtin_prefetch(&object.owners);
  __builtin_prefetch(&object + 1);  // The first fields of its kind.
}

// A whole cluster outgrows the CPU's caches. Each step here reads only what an earlier one asked for.
void PrefetchRoots(const InventoryState& state, std::span<const Key> next) {
  if (next.size() <= 3 * kPrefetchStep) return;
  next[3 * kPrefetchStep].ns.Prefetch();
  next[3 * kPrefetchStep].id.Prefetch();
  state.by_uid.prefetch(next[2 * kPrefetchStep].id);
  const auto root = state.by_uid.find(ByText::Guess{next[kPrefetchStep].id.hash()});
  if (root != state.by_uid.end()) PrefetchObject(**root);
}

void PrefetchFamilies(const InventoryState& state, std::span<const Key> next) {
  if (next.size() <= 3 * kPrefetchStep) return;
  PrefetchRoots(state, next);
  state.children.prefetch(next[2 * kPrefetchStep]);
  state.runs.prefetch(next[2 * kPrefetchStep]);
  __builtin_prefetch(ValueOrEmpty(state.children, next[kPrefetchStep]).data());
  for (const ObjectPtr& child : ValueOrEmpty(state.children, next[1])) PrefetchObject(*child);
}

// Owners come before what they own.
Family Gather(const InventoryState& state, const Key& key) {
  Family family{.key = key};
  const bool is_group = key.group != Key::Group::kNone;
  if (const ObjectPtr& root = state.FindByUid(key.id); !is_group && root != nullptr && root->ns == key.ns)
    family.root = root;
  std::vector<ObjectPtr>& members = family.members;
  const auto add_children = [&](const Key& parent) {
    for (const ObjectPtr& child : ValueOrEmpty(state.children, parent)) {
      // An object that is not the one known by its UID, or is the root again, would lead round in a circle.
      const bool is_repeat =
          (!is_group && child->uid == key.id) || (child->kind != Kind::kPod && state.FindByUid(child->uid) != child);
      if (!is_repeat) members.push_back(child);
    }
  };
  if (family.root != nullptr) members.push_back(family.root);
  std::size_t next = members.size();
  add_children(key);
  for (; next < members.size(); ++next) {
    const Key member = OwnKey(*members[next]);
    if (state.children.contains(member) && state.FindByUid(member.id) == members[next]) add_children(member);
  }
  if (!is_group) AddGroupWorkloads(state, members);
  return family;
}

Family FamilyAt(const InventoryState& state, const Key& root) {
  if (const ObjectPtr& object = state.FindByUid(root.id); AsOpenRlRecord(object.get()) != nullptr && root.ns.empty()) {
    return LendWorkers(Gather(state, WorkersOf(*AsOpenRlRecord(object.get()), state)), object, state);
  }
  Family family = Gather(state, root);
  RemoveClaimedWorkers(family, state);
  return family;
}

void DropRepeats(std::vector<Key>& keys) {
  absl::flat_hash_set<ByName::View, ByName, ByName> seen(keys.size());
  std::erase_if(keys, [&](const Key& key) { return !seen.insert(ByName::ViewOf(key)).second; });
}

// Drops the runs of those `keys` that have come under another.
std::vector<Key> ClimbToRoots(InventoryState& state, std::vector<Key> keys) {
  PutInOrderOfMemory(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    PrefetchRoots(state, std::span(keys).subspan(i));
    Key root = state.RootOf(keys[i]);
    if (root != keys[i]) TellTwinsApart(state, Drop(state, keys[i]));
    keys[i] = std::move(root);
  }
  SpreadToOpenRlRuns(state, keys);
  DropRepeats(keys);
  return keys;
}

}  // namespace

void WriteRuns(InventoryState& state, const Snapshot& view, std::vector<Key> touched) {
  const std::vector<Key> roots = ClimbToRoots(state, std::move(touched));
  if (state.runs.empty()) {
    state.runs.reserve(roots.size());
    state.runs_by_name.reserve(roots.size());
  }
  for (std::size_t i = 0; i < roots.size(); ++i) {
    PrefetchFamilies(state, std::span(roots).subspan(i));
    const Key& root = roots[i];
    const RunPtr before = Drop(state, root);
    const BuiltRun built = BuildRun(FamilyAt(state, root), view);
    if (built.run != nullptr) Add(state, root, built);
    TellTwinsApart(state, built.run != nullptr ? built.run : before);
  }
}

}  // namespace runlens
