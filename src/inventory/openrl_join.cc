#include "inventory/openrl_join.h"

#include <algorithm>
#include <tuple>

#include "inventory/ownership.h"

namespace runlens {
namespace {

// Empty unless `key` is that of a group of workers.
std::string_view OwnerIdAt(const Key& key) { return key.group == Key::Group::kOpenRl ? key.id.view() : ""; }

bool Serves(const Object& member, const OpenRlRecord& record, const InventoryState& state) {
  const bool is_owned_pod = member.kind == Kind::kPod && member.owner() != nullptr;
  const auto* workload = AsOpenRlWorkload(is_owned_pod ? state.FindByUid(member.owner()->uid).get() : &member);
  if (workload == nullptr) return true;
  return (workload->runtime.empty() || workload->runtime == record.runtime) &&
         (workload->training_kind.empty() || workload->training_kind == record.training_kind());
}

std::vector<const OpenRlRecord*> RecordsClaiming(const Key& group, const InventoryState& state) {
  std::vector<const OpenRlRecord*> records = ValueOrEmpty(state.openrl.records, OwnerIdAt(group));
  std::erase_if(records, [&](const OpenRlRecord* r) { return !r->claims_workers() || WorkersOf(*r, state) != group; });
  return records;
}

// Runs stay where they are when the last worker goes. Returns whether they move.
bool ChooseHome(OpenRlIndex& index) {
  std::set<Text> namespaces;
  for (const auto& [owner, in] : index.groups) namespaces.insert(in.begin(), in.end());
  if (namespaces.empty() || namespaces.contains(index.home)) return false;
  index.home = namespaces.contains(kOpenRlDefaultNamespace) ? kOpenRlDefaultNamespace : namespaces.begin()->view();
  return true;
}

}  // namespace

void SpreadToOpenRlRuns(InventoryState& state, std::vector<Key>& roots) {
  OpenRlIndex& index = state.openrl;
  std::set<Text> owners;
  for (const Key& root : roots) {
    const Text owner = OwnerIdAt(root);
    if (owner.empty()) continue;
    owners.insert(owner);
    std::set<Text>& namespaces = index.groups[owner];
    if (state.children.contains(root)) {
      namespaces.insert(root.ns);
    } else if (namespaces.erase(root.ns); namespaces.empty()) {
      index.groups.erase(owner);
    }
  }
  if (!owners.empty() && ChooseHome(index)) {
    for (const auto& [owner, records] : index.records) owners.insert(owner);
  }
  for (const Text& owner : owners) {
    for (const OpenRlRecord* record : ValueOrEmpty(index.records, owner)) roots.push_back(OwnKey(*record));
    for (const Text& ns : ValueOrEmpty(index.groups, owner)) roots.push_back(Key{ns, owner, Key::Group::kOpenRl});
  }
}

Key WorkersOf(const OpenRlRecord& record, const InventoryState& state) {
  if (!record.worker_namespace.empty()) return {record.worker_namespace, record.owner_id, Key::Group::kOpenRl};
  const Text home = state.openrl.home.empty() ? Text(kOpenRlDefaultNamespace) : state.openrl.home;
  const std::set<Text>& namespaces = ValueOrEmpty(state.openrl.groups, record.owner_id);
  return {namespaces.empty() || namespaces.contains(home) ? home : *namespaces.begin(), record.owner_id,
          Key::Group::kOpenRl};
}

Family LendWorkers(Family group, const ObjectPtr& record, const InventoryState& state) {
  const OpenRlRecord& its = *AsOpenRlRecord(record.get());
  std::erase_if(group.members, [&](const ObjectPtr& m) { return !its.claims_workers() || !Serves(*m, its, state); });
  group.members.insert(group.members.begin(), record);
  return {.key = {group.key.ns, record->uid}, .root = record, .members = std::move(group.members)};
}

void RemoveClaimedWorkers(Family& group, const InventoryState& state) {
  if (OwnerIdAt(group.key).empty()) return;
  for (const OpenRlRecord* record : RecordsClaiming(group.key, state)) {
    std::erase_if(group.members, [&](const ObjectPtr& member) { return Serves(*member, *record, state); });
  }
}

std::vector<RunPtr> RunsServedBy(const Object& member, const Key& root, const InventoryState& state) {
  std::vector<RunPtr> runs;
  if (OwnerIdAt(root).empty()) return runs;
  for (const OpenRlRecord* record : RecordsClaiming(root, state)) {
    const RunPtr& run = ValueOrEmpty(state.runs, OwnKey(*record));
    if (run != nullptr && Serves(member, *record, state)) runs.push_back(run);
  }
  std::ranges::sort(runs, {}, [](const RunPtr& run) {
    return std::tuple(!RecordOf(*run)->has_live_session, run->created_at, std::string_view(run->id));
  });
  return runs;
}

}  // namespace runlens
