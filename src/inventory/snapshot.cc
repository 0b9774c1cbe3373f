#include "inventory/snapshot.h"

#include <algorithm>
#include <tuple>

#include "inventory/gaps.h"
#include "inventory/openrl_join.h"
#include "inventory/ownership.h"
#include "inventory/state.h"

namespace runlens {

void Snapshot::NarrowTo(const Visibility& visibility) {
  visibility_ = visibility;
  narrowed_coverage_.reset();
  if (!visibility.SeesAllObjects()) narrowed_coverage_ = NarrowCoverage(state_->coverage, visibility);
}

std::uint64_t Snapshot::version() const { return state_->version; }

std::uint64_t Snapshot::VersionOf(Kind kind) const { return ValueOrEmpty(state_->kind_versions, kind); }

bool Snapshot::IsComplete(Kind kind, std::string_view ns, System system) const {
  return visibility_.Sees(kind, system, ns) &&
         Covers(state_->coverage, {system, kind, {}, std::string(ns)}, Freshness::kCurrent);
}

bool Snapshot::IsForbidden(Kind kind) const {
  return std::ranges::any_of(coverage(), [&](const Coverage& list) {
    return list.collection.kind == kind && list.state == Coverage::State::kUnread &&
           list.error.code == Code::kForbidden;
  });
}

bool Snapshot::WasRead(Kind kind, std::string_view ns, System system) const {
  return visibility_.Sees(kind, system, ns) &&
         Covers(state_->coverage, {system, kind, {}, std::string(ns)}, Freshness::kAny);
}

std::span<const Coverage> Snapshot::coverage() const {
  return narrowed_coverage_ ? *narrowed_coverage_ : state_->coverage;
}

const Object* Snapshot::FindObject(Kind kind, System system, std::string_view ns, std::string_view name) const {
  if (!visibility_.Sees(kind, system, ns)) return nullptr;
  for (const auto& [resource, table] : ValueOrEmpty(state_->objects, std::pair(kind, system))) {
    if (const auto found = table.find(ByName::View{ns, name}); found != table.end()) return found->get();
  }
  return nullptr;
}

ObjectPtr Snapshot::Share(const Object& object) const {
  for (const auto& [resource, table] : ValueOrEmpty(state_->objects, std::pair(object.kind, object.system))) {
    const auto found = table.find(ByName::View{object.ns, object.name});
    if (found != table.end() && found->get() == &object) return *found;
  }
  return nullptr;
}

void Snapshot::ForEachObject(Kind kind, const std::function<void(const Object&)>& visit) const {
  for (const auto& [kind_and_system, tables] : state_->objects) {
    if (kind_and_system.first != kind) continue;
    for (const auto& [resource, table] : tables) {
      for (const ObjectPtr& object : table) {
        if (visibility_.Sees(*object)) visit(*object);
      }
    }
  }
}

std::vector<const Object*> Snapshot::AllObjects(Kind kind) const {
  std::vector<const Object*> objects;
  ForEachObject(kind, [&](const Object& object) { objects.push_back(&object); });
  std::ranges::sort(objects, {}, [](const Object* o) { return std::tie(o->ns, o->name, o->uid); });
  return objects;
}

const Object* Snapshot::FindByUid(std::string_view uid) const {
  const Object* object = state_->FindByUid(uid).get();
  return object != nullptr && visibility_.Sees(*object) ? object : nullptr;
}

std::vector<const Event*> Snapshot::EventsOf(const Object& subject) const {
  std::vector<const Event*> events = ValueOrEmpty(state_->events, subject.uid);
  if (subject.kind == Kind::kNode && subject.uid != subject.name) {
    // The kubelet gives its node's name where the UID belongs.
    for (const Event* event : ValueOrEmpty(state_->events, subject.name)) {
      if (event->last_at >= subject.created_at) events.push_back(event);
    }
  }
  std::erase_if(events, [&](const Event* event) { return !visibility_.Sees(*event); });
  std::ranges::sort(events, std::greater(), [](const Event* e) { return std::tie(e->last_at, e->name); });
  return events;
}

void Snapshot::ForEachRun(const std::function<bool(const RunPtr&)>& visit,
                          const std::optional<RunPosition>& after) const {
  const auto& runs = state_->ordered_runs;
  auto at = after ? runs.upper_bound(*after) : runs.begin();
  while (at != runs.end() && (!Shows(*at) || visit(*at))) ++at;
}

std::vector<const Run*> Snapshot::RunsWithUnboundPods() const {
  std::vector<const Run*> runs;
  for (const RunPtr& run : state_->runs_with_unbound_pods) {
    if (Shows(run)) runs.push_back(run.get());
  }
  return runs;
}

std::vector<RunPtr> Snapshot::RunsNamed(std::string_view name) const {
  std::vector<RunPtr> runs = ValueOrEmpty(state_->runs_by_name, name);
  std::erase_if(runs, [&](const RunPtr& run) { return !Shows(run); });
  return runs;
}

RunPtr Snapshot::FindRunById(std::string_view id) const {
  // The name follows the second slash, and for a Nomad job can hold slashes itself.
  const std::string_view name = id.substr(id.find('/', id.find('/') + 1) + 1);
  RunPtr newest;
  for (const RunPtr& run : ValueOrEmpty(state_->runs_by_name, name)) {
    if (run->id == id && Shows(run) && (newest == nullptr || run->created_at > newest->created_at)) newest = run;
  }
  return newest;
}

RunPtr Snapshot::RunOf(const Object& member) const {
  if (!visibility_.Sees(member)) return nullptr;
  const Key root = state_->RootOf(OwnKey(member));
  if (const std::vector<RunPtr> served = RunsServedBy(member, root, *state_); !served.empty()) return served.front();
  RunPtr run = ValueOrEmpty(state_->runs, root);
  if (run != nullptr || member.kind != Kind::kWorkload) return run;
  // The Workload of a group whose pods have a controller belongs to that controller's run.
  for (const OwnerRef& owner : member.owners) {
    const Pod* pod = As<Pod>(FindByUid(owner.uid));
    if (pod != nullptr) return RunOf(*pod);
  }
  return nullptr;
}

std::vector<RunPtr> Snapshot::RunsOf(const Object& member) const {
  if (!visibility_.Sees(member)) return {};
  std::vector<RunPtr> runs = RunsServedBy(member, state_->RootOf(OwnKey(member)), *state_);
  if (RunPtr own = runs.empty() ? RunOf(member) : nullptr) runs.push_back(std::move(own));
  return runs;
}

std::optional<std::vector<std::string>> Snapshot::RunsChangedSince(std::uint64_t version) const {
  if (version < state_->forgotten_through) return std::nullopt;
  std::vector<std::string> ids;
  for (auto at = state_->changed_runs.rbegin(); at != state_->changed_runs.rend() && at->first > version; ++at) {
    ids.push_back(at->second);
  }
  return ids;
}

std::span<const Pod* const> Snapshot::PodsOn(const Node& node) const {
  return ValueOrEmpty(state_->node_loads, NodeKey(node.system, node.name)).pods;
}

const Resources& Snapshot::RequestedOn(const Node& node) const {
  return ValueOrEmpty(state_->node_loads, NodeKey(node.system, node.name)).requested;
}

const FreeNodes& Snapshot::free_nodes() const {
  static const FreeNodes kNone;
  return visibility_.SeesNodes() ? state_->free_nodes : kNone;
}

const GpuCount& Snapshot::gpus() const { return state_->gpus; }

const NodeCount& Snapshot::node_count() const { return state_->node_count; }

const DeviceIndex& Snapshot::devices() const { return state_->devices; }

std::span<const QueueEntry> Snapshot::QuotaHolders(std::string_view cluster_queue) const {
  return ValueOrEmpty(state_->quota_holders, ByName::View{{}, cluster_queue});
}

QuotaAmounts Snapshot::ChargedTo(std::string_view cluster_queue) const {
  return ValueOrEmpty(state_->charges, cluster_queue).Total();
}

bool Snapshot::HasTimeLimitsIn(std::string_view cluster_queue) const {
  return state_->holders_with_time_limits.contains(cluster_queue);
}

std::vector<const Workload*> Snapshot::NewestFinishedIn(std::string_view cluster_queue, std::size_t most) const {
  const auto& finished = ValueOrEmpty(state_->finished, cluster_queue);
  std::vector<const Workload*> newest;
  for (auto at = finished.rbegin(); at != finished.rend() && newest.size() < most; ++at) newest.push_back(at->workload);
  return newest;
}

std::span<const QueueEntry> Snapshot::AdmittedByClusterQueue(std::string_view cluster_queue) const {
  return ValueOrEmpty(state_->admitted, ByName::View{{}, cluster_queue});
}

std::span<const QueueEntry> Snapshot::AdmittedByLocalQueue(std::string_view ns, std::string_view local_queue) const {
  if (ns.empty()) return {};
  return ValueOrEmpty(state_->admitted, ByName::View{ns, local_queue});
}

std::span<const QueueEntry> Snapshot::PendingIn(std::string_view ns, std::string_view local_queue) const {
  return ValueOrEmpty(state_->pending, ByName::View{ns, local_queue});
}

std::span<const QueueEntry> Snapshot::EverKeptOutOf(std::string_view ns, std::string_view local_queue) const {
  return ValueOrEmpty(state_->ever_kept_out, ByName::View{ns, local_queue});
}

}  // namespace runlens
