#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/object.h"
#include "model/pod_spec.h"

namespace runlens {

struct PodSetAssignment {
  Text name;
  Labels flavors;   // By resource.
  Resources usage;  // Of the whole set, as admitted: it does not shrink as pods finish.
  std::optional<std::int32_t> count;
};

struct CheckState {
  Text name;
  Text state;  // Pending, Ready, Retry or Rejected.
  Text message;
  Time changed_at;
};

struct PodSetCount {
  Text name;
  std::int32_t count = 0;
};

struct PodSetRequests {
  Text name;
  Resources total;
};

struct EvictionCount {
  Text reason;
  std::int32_t count = 0;
};

// A Kueue Workload, from v1beta1 or v1beta2.
struct Workload : ObjectOf<Kind::kWorkload> {
  Text local_queue;
  std::int32_t priority = 0;
  Text priority_class;
  bool active = true;
  std::optional<std::int32_t> max_execution_seconds;  // Counted while it is admitted.
  std::vector<PodSet> pod_sets;

  Text cluster_queue;  // Set once quota is reserved, and kept when it finishes.
  std::vector<PodSetAssignment> assignments;
  std::vector<CheckState> checks;
  std::vector<PodSetCount> reclaimable;
  std::vector<PodSetRequests> requests;  // Kueue's own sum for a pending Workload.
  std::vector<EvictionCount> evictions;
  std::int32_t past_execution_seconds = 0;  // In its earlier admissions.
  Time requeue_at;                          // Can lie ahead.
  std::vector<Text> unhealthy_nodes;
  // On a MultiKueue manager, by the names of MultiKueueClusters: where it runs, or until then where it is offered.
  Text worker_cluster;
  std::vector<Text> nominated_workers;

  bool is_finished() const { return TrueCondition("Finished") != nullptr; }
  bool holds_quota() const { return !is_finished() && TrueCondition("QuotaReserved") != nullptr; }
  // Admitted and not finished. Its pods need not be running.
  bool is_admitted() const { return !is_finished() && TrueCondition("Admitted") != nullptr; }
  bool is_pending() const { return active && !is_finished() && !holds_quota() && !is_admitted(); }
};

using WorkloadPtr = std::shared_ptr<const Workload>;

}  // namespace runlens
