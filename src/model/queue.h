#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/object.h"
#include "model/pod_spec.h"
#include "model/selector.h"

// Kueue's queues and what they refer to, from v1beta1 or v1beta2.
namespace runlens {

struct ResourceQuota {
  Text resource;
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit;  // Absent: no limit.
  std::optional<Amount> lending_limit;    // Absent: all of it may be lent.
};

struct FlavorQuota {
  Text flavor;
  std::vector<ResourceQuota> resources;
};

// A pod set gets one flavor for all the resources of a group: the first that fits.
struct ResourceGroup {
  std::vector<Text> covered;
  std::vector<FlavorQuota> flavors;
};

struct FlavorUsage {
  Text flavor;
  Resources total;
};

// What both kinds of queue have.
struct QueueState {
  Text stop_policy;  // None, Hold or HoldAndDrain; None when empty.
  std::int32_t pending = 0;
  std::int32_t reserving = 0;
  std::int32_t admitted = 0;
  std::vector<FlavorUsage> reservation;  // What admission is decided on.
  std::vector<FlavorUsage> usage;        // Admitted Workloads only.

  bool is_stopped() const { return !stop_policy.empty() && stop_policy != "None"; }
};

struct ClusterQueue : ObjectOf<Kind::kClusterQueue> {
  QueueState state;
  Text cohort;
  std::vector<ResourceGroup> resource_groups;
  Text strategy;                               // StrictFIFO, or BestEffortFIFO when empty.
  std::optional<Selector> namespace_selector;  // Absent matches no namespace.
  std::vector<Text> admission_checks;
};

struct LocalQueue : ObjectOf<Kind::kLocalQueue> {
  QueueState state;
  Text cluster_queue;
};

struct Cohort : ObjectOf<Kind::kCohort> {
  Text parent;
  std::vector<ResourceGroup> resource_groups;
};

struct ResourceFlavor : ObjectOf<Kind::kResourceFlavor> {
  Labels node_labels;
  std::vector<Taint> node_taints;
  std::vector<Toleration> tolerations;  // Given to the pods that it admits.
  Text topology;
};

struct AdmissionCheck : ObjectOf<Kind::kAdmissionCheck> {
  Text controller;
};

struct Topology : ObjectOf<Kind::kTopology> {
  std::vector<Text> levels;  // Node labels, widest first.
};

}  // namespace runlens
