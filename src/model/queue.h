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

// Whom a ClusterQueue's Workloads may preempt. Each policy is Never when empty.
struct PreemptionPolicy {
  Text within_queue;           // LowerPriority or LowerOrNewerEqualPriority.
  Text reclaim_within_cohort;  // LowerPriority or Any.
  Text borrow_within_cohort;   // LowerPriority.
  std::optional<std::int32_t> max_priority_threshold;
};

// When the search through a resource group's flavors stops.
struct FlavorFungibility {
  Text when_can_borrow;   // It stops, unless this is TryNextFlavor.
  Text when_can_preempt;  // It goes on, if this is TryNextFlavor or empty.
  Text preference;        // PreemptionOverBorrowing, or BorrowingOverPreemption when empty.
};

struct CheckRule {
  Text name;
  std::vector<Text> flavors;  // Empty for all.
};

struct ClusterQueue : ObjectOf<Kind::kClusterQueue> {
  QueueState state;
  Text cohort;
  std::vector<ResourceGroup> resource_groups;
  Text strategy;                               // StrictFIFO, or BestEffortFIFO when empty.
  std::optional<Selector> namespace_selector;  // Absent matches no namespace.
  std::vector<CheckRule> admission_checks;
  PreemptionPolicy preemption;
  FlavorFungibility fungibility;
  double fair_weight = 1;
  bool reports_fair_share = false;  // Its status does so only while fair sharing is on.
  Text admission_mode;

  bool is_strict() const { return strategy == "StrictFIFO"; }
  // Asks for admission fair sharing, which Kueue's configuration must turn on too.
  bool orders_by_usage() const { return admission_mode == "UsageBasedAdmissionFairSharing"; }
};

struct LocalQueue : ObjectOf<Kind::kLocalQueue> {
  QueueState state;
  Text cluster_queue;
  double fair_weight = 1;
  // Under admission fair sharing: its decaying usage in whole units, and when that was last sampled.
  SmallMap<double> consumed;
  Time consumed_at;
};

struct Cohort : ObjectOf<Kind::kCohort> {
  Text parent;
  double fair_weight = 1;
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
  Text parameters;  // The name of its settings: for MultiKueue, a MultiKueueConfig.
};

struct MultiKueueConfig : ObjectOf<Kind::kMultiKueueConfig> {
  std::vector<Text> workers;  // Names of MultiKueueClusters.
};

// A manager's link to one worker, whose state is the condition Active. The worker's address is not read.
struct MultiKueueCluster : ObjectOf<Kind::kMultiKueueCluster> {};

struct Topology : ObjectOf<Kind::kTopology> {
  std::vector<Text> levels;  // Node labels, widest first.
};

}  // namespace runlens
