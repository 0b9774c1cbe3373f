#include "inventory/object_writer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "inventory/gpus.h"
#include "inventory/ownership.h"
#include "model/devices.h"
#include "model/openrl.h"

namespace runlens {
namespace {

enum class Direction : bool { kIn, kOut };

int SignOf(Direction direction) { return direction == Direction::kIn ? 1 : -1; }

// Puts `item` into the list at `key`, or takes it out. No empty list is left behind.
template <typename Map, typename Item>
void Link(Map& lists, const typename Map::key_type& key, const Item& item, Direction direction) {
  auto& list = lists[key];
  if (direction == Direction::kIn) {
    list.push_back(item);
  } else if (std::erase(list, item); list.empty()) {
    lists.erase(key);
  }
}

void LinkInOrder(KeyMap<std::vector<QueueEntry>>& lists, const Key& key, const QueueEntry& entry, Direction direction) {
  std::vector<QueueEntry>& list = lists[key];
  const auto place = std::lower_bound(list.begin(), list.end(), entry);
  if (direction == Direction::kIn) {
    list.insert(place, entry);
    return;
  }
  list.erase(std::ranges::find(place, list.end(), entry.workload, &QueueEntry::workload));
  if (list.empty()) lists.erase(key);
}

// Heartbeats change a node all the time; only this matters to the runs on it.
bool SameReadiness(const Object& a, const Object& b) {
  const Condition* before = a.FindCondition("Ready");
  const Condition* after = b.FindCondition("Ready");
  if (before == nullptr || after == nullptr) return before == after;
  return before->status == after->status && before->changed_at == after->changed_at;
}

class ObjectWriter {
 public:
  ObjectWriter(InventoryState& state, std::vector<Key>& touched) : state_(state), touched_(touched) {}

  void Write(Batch batch) {
    const Collection collection = batch.coverage.collection;
    ObjectTable& table = state_.objects[{collection.kind, collection.system}][collection.resource];
    if (batch.replaces) {
      batch.removals.clear();
      for (const ObjectPtr& old : table) {
        if (collection.ns.empty() || old->ns == collection.ns) batch.removals.push_back(old);
      }
    }
    // Growing a table would read each of its objects again.
    if (batch.replaces || table.empty()) table.reserve(batch.upserts.size());
    for (const ObjectPtr& object : batch.removals) Replace(table, object, nullptr);
    for (std::size_t i = 0; i < batch.upserts.size(); ++i) {
      Prefetch(table, std::span(batch.upserts).subspan(i));
      Replace(table, batch.upserts[i], batch.upserts[i]);
    }
    if (!batch.removals.empty() || !batch.upserts.empty()) state_.kind_versions[collection.kind] = state_.version;
    SetCoverage(std::move(batch.coverage));
  }

  void Finish(const Snapshot& view) {
    for (const Text& uid : event_subjects_) {
      if (const ObjectPtr& subject = state_.FindByUid(uid)) Touch(OwnKey(*subject));
    }
    if (slices_changed_) {
      state_.devices.SetSlices(view.All<DeviceSlice>());
      for (const auto& [claim, users] : state_.claim_users) TouchUsersOf(claim);
      for (const auto& [node, gpus] : state_.node_gpus) changed_nodes_.insert(node);
    }
    for (const DeviceAllocation& device : claimed_devices_) {
      changed_nodes_.insert(NodeKey(System::kKubernetes, state_.devices.NodeOf(device)));
    }
    for (const Key& node : changed_nodes_) {
      SumLoad(node);
      SumUpNode(node, view);
    }
    if (touch_all_) {
      for (const auto& [key, run] : state_.runs) Touch(key);
    }
  }

 private:
  // The members of one run mostly come together.
  void Touch(const Key& key) {
    if (touched_.empty() || touched_.back() != key) touched_.push_back(key);
  }

  // A whole cluster has left the CPU's caches by now. Each step here reads only what an earlier one asked for.
  void Prefetch(const ObjectTable& table, std::span<const ObjectPtr> next) const {
    constexpr std::size_t kStep = 2;
    if (next.size() <= 4 * kStep) return;
    const Object& farthest = *next[4 * kStep];
    __builtin_prefetch(&farthest);
    __builtin_prefetch(&farthest.conditions);

    const Object& far = *next[3 * kStep];
    for (const Text* text : {&far.ns, &far.name, &far.uid}) text->Prefetch();
    far.owners.Prefetch();
    far.conditions.Prefetch();
    far.labels.Prefetch();

    const ObjectPtr& near = next[2 * kStep];
    table.prefetch(near);
    state_.by_uid.prefetch(near);
    if (!near->owners.empty()) near->owners.front().uid.Prefetch();

    const Object& nearest = *next[kStep];
    state_.children.prefetch(OwnKey(nearest));
    if (!nearest.owners.empty()) state_.children.prefetch(Key{nearest.ns, nearest.owners.front().uid});
  }

  // Puts `object`, or nothing, in the place of the object that has the name of `named`.
  void Replace(ObjectTable& table, const ObjectPtr& named, const ObjectPtr& object) {
    ObjectPtr old;
    if (const auto found = table.find(named); found != table.end()) {
      old = *found;
      table.erase(found);
      Index(old, Direction::kOut);
    }
    if (object != nullptr) {
      table.insert(object);
      Index(object, Direction::kIn);
    }
    if (named->kind == Kind::kNode && (old == nullptr || object == nullptr || !SameReadiness(*old, *object))) {
      for (const Pod* pod : ValueOrEmpty(state_.node_loads, NodeKey(named->system, named->name)).pods) {
        Touch(ParentKey(*pod).value_or(OwnKey(*pod)));
      }
    }
  }

  void Index(const ObjectPtr& object, Direction direction) {
    if (const auto* pod = As<Pod>(object.get())) {
      IndexMember(object, direction);
      IndexPod(*pod, direction);
    } else if (const auto* workload = As<Workload>(object.get())) {
      IndexMember(object, direction);
      IndexWorkload(*workload, direction);
    } else if (const auto* record = AsOpenRlRecord(object.get())) {
      IndexMember(object, direction);
      IndexRecord(*record, direction);
    } else if (object->kind == Kind::kOwner) {
      IndexMember(object, direction);
    } else if (const auto* event = As<Event>(object.get()); event != nullptr && event->is_warning) {
      Link(state_.events, event->subject_uid, event, direction);
      event_subjects_.push_back(event->subject_uid);
    } else if (const auto* node = As<Node>(object.get())) {
      IndexNode(*node, direction);
    } else if (const auto* claim = As<DeviceClaim>(object.get())) {
      state_.devices.CountClaim(*claim, SignOf(direction));
      claimed_devices_.insert(claimed_devices_.end(), claim->devices.begin(), claim->devices.end());
      TouchUsersOf({object->ns, object->name});
    } else if (object->kind == Kind::kDeviceSlice) {
      slices_changed_ = true;
    }
  }

  void IndexMember(const ObjectPtr& member, Direction direction) {
    if (direction == Direction::kIn) {
      state_.by_uid.insert(member);
    } else if (state_.FindByUid(member->uid) == member) {
      state_.by_uid.erase(member);
    }
    const std::optional<Key> parent = ParentKey(*member);
    if (parent) {
      Link(state_.children, *parent, member, direction);
      Touch(*parent);
    }
    // While an owner is absent, what it owns is a run of its own.
    if (const Key own = OwnKey(*member); !parent || state_.children.contains(own)) Touch(own);
  }

  void IndexPod(const Pod& pod, Direction direction) {
    if (const Text& group = PodGroupName(pod); !group.empty()) Touch(Key{pod.ns, group, Key::Group::kPodGroup});
    for (const Text& claim : pod.device_claims) Link(state_.claim_users, Key{pod.ns, claim}, &pod, direction);
    if (pod.node.empty()) return;
    const Key node = NodeKey(pod.system, pod.node);
    std::vector<const Pod*>& pods = state_.node_loads[node].pods;
    if (direction == Direction::kIn) {
      pods.push_back(&pod);
    } else {
      std::erase(pods, &pod);
    }
    changed_nodes_.insert(node);
  }

  void IndexNode(const Node& node, Direction direction) {
    changed_nodes_.insert(NodeKey(node.system, node.name));
    state_.node_count.total += SignOf(direction);
    if (node.is_ready()) state_.node_count.ready += SignOf(direction);
    if (node.cordoned) state_.node_count.cordoned += SignOf(direction);
  }

  void IndexWorkload(const Workload& workload, Direction direction) {
    // A group's Workload hangs under the group, but its pods can be in a controller's run.
    for (const OwnerRef& owner : workload.owners) Touch({workload.ns, owner.uid});
    const Key cluster_queue{{}, workload.cluster_queue};
    const Key local_queue{workload.ns, workload.local_queue};
    if (workload.is_pending()) {
      const QueueEntry entry = QueueEntry::Pending(workload);
      LinkInOrder(state_.pending, local_queue, entry, direction);
      if (IsKeptOutOfQueue(workload, Time{})) LinkInOrder(state_.ever_kept_out, local_queue, entry, direction);
    }
    if (workload.holds_quota() || workload.is_admitted()) {
      LinkInOrder(state_.quota_holders, cluster_queue, QueueEntry::Since(workload, "QuotaReserved"), direction);
      ChargeSum& charges = state_.charges[workload.cluster_queue];
      charges.Add(workload, SignOf(direction));
      if (charges.empty()) state_.charges.erase(workload.cluster_queue);
    }
    if (workload.is_admitted()) {
      const QueueEntry entry = QueueEntry::Since(workload, "Admitted");
      LinkInOrder(state_.admitted, cluster_queue, entry, direction);
      LinkInOrder(state_.admitted, local_queue, entry, direction);
    }
    if (workload.is_finished() && !workload.cluster_queue.empty()) IndexFinished(workload, direction);
  }

  void IndexFinished(const Workload& workload, Direction direction) {
    auto& finished = state_.finished[workload.cluster_queue];
    const QueueEntry entry{.since = workload.created_at, .workload = &workload};
    if (direction == Direction::kIn) {
      finished.insert(entry);
      return;
    }
    finished.erase(std::ranges::find(finished.lower_bound(entry), finished.end(), &workload, &QueueEntry::workload));
    if (finished.empty()) state_.finished.erase(workload.cluster_queue);
  }

  void IndexRecord(const OpenRlRecord& record, Direction direction) {
    Link(state_.openrl.records, record.owner_id, &record, direction);
    for (const Text& ns : ValueOrEmpty(state_.openrl.groups, record.owner_id)) {
      Touch(Key{ns, record.owner_id, Key::Group::kOpenRl});
    }
  }

  void SumLoad(const Key& node) {
    static const Text kPods = "pods";
    NodeLoad& load = state_.node_loads[node];
    load.requested.clear();
    for (const Pod* pod : load.pods) {
      if (pod->holds_resources()) AddResources(load.requested, pod->spec->requests);
    }
    load.requested[kPods] = std::ranges::count_if(load.pods, &Pod::holds_resources);
    if (load.pods.empty()) state_.node_loads.erase(node);
  }

  void SumUpNode(const Key& key, const Snapshot& view) {
    const bool takes_pods = SystemOfNode(key) == System::kKubernetes;
    state_.gpus.Add(state_.node_gpus[key], -1);
    if (const auto* node = view.Find<Node>({}, key.id, SystemOfNode(key))) {
      state_.gpus.Add(state_.node_gpus[key] = GpusOfNode(*node, view).count);
      if (takes_pods) state_.free_nodes.Set(*node, view.RequestedOn(*node));
    } else {
      state_.node_gpus.erase(key);
      if (takes_pods) state_.free_nodes.Erase(key.id);
    }
  }

  void TouchUsersOf(const Key& claim) {
    for (const Pod* pod : ValueOrEmpty(state_.claim_users, claim)) {
      Touch(OwnKey(*pod));
      changed_nodes_.insert(NodeKey(pod->system, pod->node));
    }
  }

  void SetCoverage(Coverage coverage) {
    const Collection& collection = coverage.collection;
    auto& all = state_.coverage;
    const auto known = std::ranges::find(all, collection, &Coverage::collection);
    // What a missing pod, node or worker means depends on whether its list is whole.
    const bool gives_meaning = collection.kind == Kind::kPod || collection.kind == Kind::kNode ||
                               (collection.resource == kOpenRlWorkloads && !state_.openrl.records.empty());
    if (gives_meaning && (known == all.end() || known->state != coverage.state)) touch_all_ = true;
    if (known != all.end()) all.erase(known);
    if (collection.ns.empty() && coverage.state == Coverage::State::kComplete) {
      std::erase_if(all, [&](const Coverage& narrower) {
        return narrower.collection.system == collection.system && narrower.collection.resource == collection.resource;
      });
    }
    const auto order = [](const Coverage& c) { return std::tie(c.collection.kind, c.collection.resource); };
    all.insert(std::ranges::upper_bound(all, order(coverage), {}, order), std::move(coverage));
  }

  InventoryState& state_;
  std::vector<Key>& touched_;
  KeySet changed_nodes_;
  std::vector<Text> event_subjects_;
  std::vector<DeviceAllocation> claimed_devices_;  // Of the claims that changed.
  bool slices_changed_ = false;
  bool touch_all_ = false;
};

}  // namespace

void WriteObjects(InventoryState& state, const Snapshot& view, std::vector<Batch> batches, std::vector<Key>& touched) {
  if (state.by_uid.empty()) {
    std::size_t objects = 0;
    std::size_t owners = 0;
    for (const Batch& batch : batches) {
      objects += batch.upserts.size();
      if (batch.coverage.collection.kind == Kind::kOwner) owners += batch.upserts.size();
    }
    state.by_uid.reserve(objects);
    state.children.reserve(owners);
  }
  ObjectWriter writer(state, touched);
  for (Batch& batch : batches) writer.Write(std::move(batch));
  writer.Finish(view);
}

}  // namespace runlens
