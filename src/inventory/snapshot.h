#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inventory/gpu_count.h"
#include "inventory/queue_entry.h"
#include "inventory/quota_charge.h"
#include "inventory/visibility.h"
#include "model/batch.h"
#include "model/event.h"
#include "model/node.h"
#include "model/run.h"

namespace runlens {

class DeviceIndex;
class FreeNodes;
struct InventoryState;

// A place in the order of runs: newest first, then by id.
struct RunPosition {
  Time created_at;
  std::string id;
};

struct NodeCount {
  std::int64_t total = 0;
  std::int64_t ready = 0;
  std::int64_t cordoned = 0;
};

// A consistent view of the inventory. The writer waits while one exists, so never hold it across I/O, and never
// take a second on the same thread. Plain pointers and spans die with it; shared pointers can be kept.
class Snapshot {
 public:
  Snapshot(const InventoryState& state, std::shared_lock<std::shared_mutex> lock, Time now)
      : state_(&state), lock_(std::move(lock)), now_(now) {}

  // From now on, what `visibility` hides is as if it had not been read: no object or run of it is found or visited, and
  // the coverage says nothing of it. The spans and sums by node and by queue, below, are not narrowed.
  void NarrowTo(const Visibility& visibility);
  const Visibility& visibility() const { return visibility_; }
  // The same state with nothing hidden, for verdicts, which are redacted afterwards. Must not outlive this one.
  Snapshot Whole() const { return {*state_, {}, now_}; }

  Time now() const { return now_; }
  // Grows with every change.
  std::uint64_t version() const;
  // The version at which an object of `kind` last changed.
  std::uint64_t VersionOf(Kind kind) const;

  // Whether an object's absence is evidence. An empty `ns` asks about all namespaces.
  bool IsComplete(Kind kind, std::string_view ns = {}, System system = System::kKubernetes) const;
  // The same, but a list that has since gone stale counts too.
  bool WasRead(Kind kind, std::string_view ns = {}, System system = System::kKubernetes) const;
  // Whether a list of `kind` was refused, as RBAC does not allow it.
  bool IsForbidden(Kind kind) const;
  std::span<const Coverage> coverage() const;

  template <typename T>
  const T* Find(std::string_view ns, std::string_view name, System system = System::kKubernetes) const {
    return As<T>(FindObject(T::kKind, system, ns, name));
  }
  // Of every system, by namespace and name.
  template <typename T>
  std::vector<const T*> All() const {
    std::vector<const T*> objects;
    for (const Object* object : AllObjects(T::kKind)) objects.push_back(As<T>(object));
    return objects;
  }
  // The same in no order, which is cheaper.
  void ForEachObject(Kind kind, const std::function<void(const Object&)>& visit) const;
  // A pointer that can be kept, to an object that this snapshot gave.
  ObjectPtr Share(const Object& object) const;
  // A pod, an owner or a Workload.
  const Object* FindByUid(std::string_view uid) const;
  // Warning events, newest first.
  std::vector<const Event*> EventsOf(const Object& subject) const;

  // Visits runs in order, from just past `after`, until `visit` returns false.
  void ForEachRun(const std::function<bool(const RunPtr&)>& visit, const std::optional<RunPosition>& after = {}) const;
  // In the same order.
  std::vector<const Run*> RunsWithUnboundPods() const;
  std::vector<RunPtr> RunsNamed(std::string_view name) const;
  RunPtr FindRunById(std::string_view id) const;
  // The run that a pod, an owner or a Workload belongs to. Null if there is none.
  RunPtr RunOf(const Object& member) const;
  // All of them, that one first: a worker of OpenRL can serve several.
  std::vector<RunPtr> RunsOf(const Object& member) const;
  // Ids of the runs that changed or went after `version`, with repeats. Nothing if that is too long ago.
  std::optional<std::vector<std::string>> RunsChangedSince(std::uint64_t version) const;

  const Node* NodeOf(const Pod& pod) const { return Find<Node>({}, pod.node, pod.system); }
  // Bound to `node`, finished ones included.
  std::span<const Pod* const> PodsOn(const Node& node) const;
  // By its unfinished pods; "pods" is their number.
  const Resources& RequestedOn(const Node& node) const;
  // Empty where the nodes are hidden.
  const FreeNodes& free_nodes() const;
  const DeviceIndex& devices() const;
  // Over all nodes. What is used and free is right only if the pods of all namespaces were read.
  const GpuCount& gpus() const;
  const NodeCount& node_count() const;

  // Unfinished Workloads with quota reserved in a ClusterQueue, oldest reservation first.
  std::span<const QueueEntry> QuotaHolders(std::string_view cluster_queue) const;
  // The sum of their charges.
  QuotaAmounts ChargedTo(std::string_view cluster_queue) const;
  // Whether a time limit is set on any of them, or on an owner or a pod of its run.
  bool HasTimeLimitsIn(std::string_view cluster_queue) const;
  // Finished Workloads that were admitted to a ClusterQueue, newest first.
  std::vector<const Workload*> NewestFinishedIn(std::string_view cluster_queue, std::size_t most) const;
  // Admitted, unfinished Workloads, oldest admission first.
  std::span<const QueueEntry> AdmittedByClusterQueue(std::string_view cluster_queue) const;
  std::span<const QueueEntry> AdmittedByLocalQueue(std::string_view ns, std::string_view local_queue) const;
  // The pending Workloads of a LocalQueue, in Kueue's order.
  std::span<const QueueEntry> PendingIn(std::string_view ns, std::string_view local_queue) const;
  // Those of them that are kept out of the queue, or were at some time: see IsKeptOutOfQueue.
  std::span<const QueueEntry> EverKeptOutOf(std::string_view ns, std::string_view local_queue) const;

 private:
  const Object* FindObject(Kind kind, System system, std::string_view ns, std::string_view name) const;
  std::vector<const Object*> AllObjects(Kind kind) const;
  bool Shows(const RunPtr& run) const { return run != nullptr && visibility_.SeesRuns(run->system, run->ns); }

  const InventoryState* state_;
  std::shared_lock<std::shared_mutex> lock_;
  Time now_;
  Visibility visibility_;
  std::optional<std::vector<Coverage>> narrowed_coverage_;
};

}  // namespace runlens
