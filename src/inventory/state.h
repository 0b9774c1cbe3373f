#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "inventory/key.h"
#include "inventory/nodes/device_index.h"
#include "inventory/nodes/free_nodes.h"
#include "inventory/snapshot.h"

// The tables behind Inventory and Snapshot. Nothing outside this folder includes it.
namespace runlens {

template <typename Value>
using KeyMap = absl::flat_hash_map<Key, Value, ByName, ByName>;
template <typename Value>
using TextMap = absl::flat_hash_map<Text, Value, ByText, ByText>;
using KeySet = absl::flat_hash_set<Key, ByName, ByName>;
using ObjectTable = absl::flat_hash_set<ObjectPtr, ByName, ByName>;

struct NewestFirst {
  using is_transparent = void;
  using Place = std::pair<Duration, std::string_view>;

  static Place PlaceOf(const RunPtr& run) { return {-run->created_at.time_since_epoch(), run->id}; }
  static Place PlaceOf(const RunPosition& position) { return {-position.created_at.time_since_epoch(), position.id}; }
  template <typename A, typename B>
  bool operator()(const A& a, const B& b) const {
    return PlaceOf(a) < PlaceOf(b);
  }
};

using OrderedRuns = absl::btree_multiset<RunPtr, NewestFirst>;

struct NodeLoad {
  std::vector<const Pod*> pods;
  Resources requested;
};

struct OpenRlRecord;

struct OpenRlIndex {
  TextMap<std::vector<const OpenRlRecord*>> records;  // By the id of their owner.
  TextMap<std::set<Text>> groups;                     // By the same: the namespaces in which it has workers.
  Text home;                                          // Where workers were seen last.
};

// Systems can share node names, so the system stands where a namespace would.
Key NodeKey(System system, const Text& name);
inline System SystemOfNode(const Key& node) { return node.ns.empty() ? System::kKubernetes : System::kNomad; }

struct InventoryState {
  std::vector<Coverage> coverage;
  std::map<std::pair<Kind, System>, std::map<std::string, ObjectTable>> objects;  // Then by resource.

  absl::flat_hash_set<ObjectPtr, ByText, ByText> by_uid;  // Pods, owners and Workloads.
  KeyMap<std::vector<ObjectPtr>> children;                // By ParentKey.
  TextMap<std::vector<const Event*>> events;              // By the subject's UID.
  KeyMap<NodeLoad> node_loads;                            // By NodeKey.
  KeyMap<std::vector<QueueEntry>> quota_holders;          // By ClusterQueue, whose namespace is empty.
  KeyMap<std::vector<QueueEntry>> admitted;               // By ClusterQueue, and by LocalQueue.
  KeyMap<std::vector<QueueEntry>> pending;                // By LocalQueue.
  KeyMap<std::vector<QueueEntry>> ever_kept_out;          // By LocalQueue.
  TextMap<ChargeSum> charges;                             // By ClusterQueue.
  TextMap<absl::btree_multiset<QueueEntry>> finished;     // By ClusterQueue, and then by creation.
  KeyMap<std::vector<const Pod*>> claim_users;            // By ResourceClaim.
  DeviceIndex devices;
  OpenRlIndex openrl;
  KeyMap<GpuCount> node_gpus;  // By NodeKey.
  GpuCount gpus;               // Their sum.
  NodeCount node_count;
  FreeNodes free_nodes;

  KeyMap<RunPtr> runs;  // By the key of their root.
  OrderedRuns ordered_runs;
  OrderedRuns runs_with_unbound_pods;
  TextMap<std::vector<RunPtr>> runs_by_name;
  KeyMap<Time> rechecks;                           // Runs that time alone will change, and when.
  TextMap<std::int64_t> holders_with_time_limits;  // How many, by ClusterQueue.

  std::uint64_t version = 0;
  std::map<Kind, std::uint64_t> kind_versions;
  std::deque<std::pair<std::uint64_t, std::string>> changed_runs;
  std::uint64_t forgotten_through = 0;  // The newest version that `changed_runs` no longer has whole.

  const ObjectPtr& FindByUid(std::string_view uid) const;
  // The key at the top of the chain of owners that `key` is in.
  Key RootOf(Key key) const;
};

// The value at `key`, or an empty one.
template <typename Map, typename Lookup>
const typename Map::mapped_type& ValueOrEmpty(const Map& map, const Lookup& key) {
  static const typename Map::mapped_type kEmpty{};
  const auto found = map.find(key);
  return found == map.end() ? kEmpty : found->second;
}

}  // namespace runlens
