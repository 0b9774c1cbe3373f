#include "describe.h"

#include <optional>
#include <type_traits>
#include <vector>

#include "base/text/strings.h"
#include "model/devices.h"
#include "model/event.h"
#include "model/node.h"
#include "model/owner.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/volume_claim.h"
#include "model/workload.h"

#define FIELDS(...) Record(#__VA_ARGS__, __VA_ARGS__)

namespace runlens::testing {
namespace {

// A class, so that its overloads can call each other in any order. What is empty or zero shows as "".
struct Printer {
  static std::string Show(const Text& text) { return text.str(); }
  static std::string Show(Time time) { return IsSet(time) ? FormatRfc3339(time, 1).substr(14, 7) : ""; }
  static std::string Show(const PodSpecPtr& spec) { return Show(*spec); }
  template <typename T>
    requires std::is_scalar_v<T>
  static std::string Show(T number) {
    return number == T{} ? "" : std::to_string(static_cast<std::int64_t>(number));
  }
  template <typename T>
  static std::string Show(const std::optional<T>& value) {
    return !value ? "" : Show(*value).empty() ? "0" : Show(*value);
  }
  template <typename T>
  static std::string Show(const std::vector<T>& values) {
    std::vector<std::string> parts;
    for (const T& value : values) parts.push_back(Show(value));
    return parts.empty() ? "" : "[" + Join(parts, " ") + "]";
  }
  template <typename T>
  static std::string Show(const SharedList<T>& values) {
    return Show(std::vector<T>(values.begin(), values.end()));
  }
  template <typename T>
  static std::string Show(const SmallMap<T>& map) {
    std::vector<std::string> parts;
    for (const auto& [key, value] : map) parts.push_back(key.str() + ":" + Show(value));
    return parts.empty() ? "" : "{" + Join(parts, " ") + "}";
  }

  template <typename... Values>
  static std::string Record(std::string_view names, const Values&... values) {
    std::vector<std::string> parts;
    for (const std::string& value : {Show(values)...}) {
      names = After(names, ".");
      if (!value.empty()) parts.push_back(std::string(Before(names, ",")) + "=" + value);
    }
    return parts.empty() ? "" : "(" + Join(parts, " ") + ")";
  }

  static std::string Show(const OwnerRef& o) { return FIELDS(o.api_version, o.kind, o.name, o.uid, o.is_controller); }
  static std::string Show(const Condition& o) { return FIELDS(o.type, o.status, o.reason, o.message, o.changed_at); }
  static std::string Show(const Requirement& o) { return FIELDS(o.key, o.op, o.values); }
  static std::string Show(const Selector& o) { return FIELDS(o.labels, o.requirements); }
  static std::string Show(const Taint& o) { return FIELDS(o.key, o.value, o.effect); }
  static std::string Show(const Toleration& o) { return FIELDS(o.key, o.op, o.value, o.effect, o.seconds); }
  static std::string Show(const NodeSelectorTerm& o) { return FIELDS(o.labels, o.fields); }
  static std::string Show(const Container& o) { return FIELDS(o.name, o.image, o.role, o.requests, o.limits); }
  static std::string Show(const PodSpec& o) {
    return FIELDS(o.containers, o.requests, o.restart_policy, o.scheduler, o.priority, o.deadline_seconds,
                  o.node_selector, o.node_affinity, o.tolerations, o.scheduling_gates, o.volume_claims);
  }
  static std::string Show(const PodSet& o) { return FIELDS(o.name, o.count, o.min_count, o.required_topology, o.spec); }
  static std::string Show(const ContainerState& o) {
    return FIELDS(o.phase, o.exit_code, o.reason, o.message, o.started_at, o.finished_at);
  }
  static std::string Show(const ContainerStatus& o) { return FIELDS(o.name, o.state, o.previous, o.restarts, o.ready); }
  static std::string Show(const Pod& o) {
    return FIELDS(o.phase, o.node, o.reason, o.message, o.started_at, o.statuses, o.device_claims, o.spec);
  }
  static std::string Show(const Owner& o) {
    return FIELDS(o.group, o.type, o.suspended, o.managed_by, o.deadline_seconds, o.phase, o.result, o.reason,
                  o.message, o.started_at, o.completed_at, o.active, o.ready, o.succeeded, o.failed, o.completions,
                  o.backoff_limit, o.generation, o.observed_generation, o.updated, o.available, o.paused,
                  o.update_revision, o.pod_sets);
  }
  static std::string Show(const PodSetAssignment& o) { return FIELDS(o.name, o.flavors, o.usage, o.count); }
  static std::string Show(const CheckState& o) { return FIELDS(o.name, o.state, o.message, o.changed_at); }
  static std::string Show(const PodSetCount& o) { return FIELDS(o.name, o.count); }
  static std::string Show(const PodSetRequests& o) { return FIELDS(o.name, o.total); }
  static std::string Show(const EvictionCount& o) { return FIELDS(o.reason, o.count); }
  static std::string Show(const Workload& o) {
    return FIELDS(o.local_queue, o.priority, o.priority_class, o.active, o.cluster_queue, o.assignments, o.checks,
                  o.reclaimable, o.requests, o.evictions, o.requeue_at, o.unhealthy_nodes, o.worker_cluster,
                  o.pod_sets);
  }
  static std::string Show(const Event& o) {
    return FIELDS(o.subject_kind, o.subject_name, o.subject_uid, o.container, o.reason, o.message, o.count, o.first_at,
                  o.last_at);
  }
  static std::string Show(const Node& o) { return FIELDS(o.cordoned, o.taints, o.capacity, o.allocatable); }
  static std::string Show(const ResourceQuota& o) {
    return FIELDS(o.resource, o.nominal, o.borrowing_limit, o.lending_limit);
  }
  static std::string Show(const FlavorQuota& o) { return FIELDS(o.flavor, o.resources); }
  static std::string Show(const ResourceGroup& o) { return FIELDS(o.covered, o.flavors); }
  static std::string Show(const FlavorUsage& o) { return FIELDS(o.flavor, o.total); }
  static std::string Show(const QueueState& o) {
    return FIELDS(o.stop_policy, o.pending, o.reserving, o.admitted, o.reservation, o.usage);
  }
  static std::string Show(const CheckRule& o) { return FIELDS(o.name, o.flavors); }
  static std::string Show(const ClusterQueue& o) {
    return FIELDS(o.state, o.cohort, o.resource_groups, o.strategy, o.namespace_selector, o.admission_checks);
  }
  static std::string Show(const LocalQueue& o) { return FIELDS(o.state, o.cluster_queue); }
  static std::string Show(const Cohort& o) { return FIELDS(o.parent, o.resource_groups); }
  static std::string Show(const ResourceFlavor& o) {
    return FIELDS(o.node_labels, o.node_taints, o.tolerations, o.topology);
  }
  static std::string Show(const AdmissionCheck& o) { return FIELDS(o.controller); }
  static std::string Show(const Topology& o) { return FIELDS(o.levels); }
  static std::string Show(const VolumeClaim& o) { return FIELDS(o.phase, o.volume); }
  static std::string Show(const Device& o) { return FIELDS(o.name, o.type, o.product, o.uuid, o.parent_uuid, o.node); }
  static std::string Show(const DeviceSlice& o) {
    return FIELDS(o.driver, o.pool, o.pool_generation, o.node, o.devices);
  }
  static std::string Show(const DeviceAllocation& o) { return FIELDS(o.driver, o.pool, o.device, o.admin_access); }
  static std::string Show(const DeviceClaim& o) { return FIELDS(o.devices); }
  static std::string Show(const Object& o) {
    return FIELDS(o.ns, o.name, o.uid, o.created_at, o.deletion_due_at, o.labels, o.annotations, o.owners,
                  o.conditions);
  }

  template <typename... Kinds>
  static std::string ShowAs(const Object& object) {
    return ((As<Kinds>(&object) == nullptr ? "" : Show(*As<Kinds>(&object))) + ...);
  }
};

}  // namespace

std::string Describe(const Object& object) {
  return Printer::Show(object) +
         Printer::ShowAs<Pod, Owner, Workload, Event, Node, ClusterQueue, LocalQueue, Cohort, ResourceFlavor,
                         AdmissionCheck, Topology, VolumeClaim, DeviceSlice, DeviceClaim>(object);
}

}  // namespace runlens::testing
