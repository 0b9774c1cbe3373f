#pragma once

#include <fmt/core.h>

#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "admission/simulator.h"

namespace runlens::testing {

inline constexpr const char* kGpu = "nvidia.com/gpu";
inline constexpr Time kWorldStart{1000s};

// Owns the objects of a simulation. Each ClusterQueue has a LocalQueue of its name.
struct World {
  using Quotas = std::vector<std::pair<Text, Amount>>;  // GPUs by flavor.

  static std::vector<ResourceGroup> GroupsOf(const Quotas& quotas) {
    ResourceGroup group{.covered = {kGpu}};
    for (const auto& [flavor, nominal] : quotas) group.flavors.push_back({flavor, {{kGpu, nominal}}});
    return {group};
  }

  static PodSet Pods(std::int32_t count, Amount gpus, const Text& name = "main") {
    return {.name = name, .count = count, .spec = std::make_shared<PodSpec>(PodSpec{.requests = {{kGpu, gpus}}})};
  }

  LocalQueue& AddFeeder(const Text& name, const Text& cluster_queue) {
    LocalQueue& local = local_queues.emplace_back();
    local.name = name;
    local.cluster_queue = cluster_queue;
    return local;
  }

  ClusterQueue& AddQueue(const Text& name, const Quotas& quotas, const Text& cohort = {}) {
    AddFeeder(name, name);
    ClusterQueue& queue = cluster_queues.emplace_back();
    queue.name = name;
    queue.cohort = cohort;
    queue.namespace_selector = Selector();
    queue.resource_groups = GroupsOf(quotas);
    return queue;
  }

  Cohort& AddCohort(const Text& name, const Text& parent) {
    Cohort& cohort = cohorts.emplace_back();
    cohort.name = name;
    cohort.parent = parent;
    return cohort;
  }

  // It is newer than those before it, and is yet to be submitted.
  Workload& NewWorkload(const Text& name, const Text& queue, Amount gpus, std::int32_t priority = 0) {
    Workload& workload = workloads.emplace_back();
    workload.name = workload.uid = name;
    workload.created_at = Time(std::chrono::seconds(workloads.size()));
    workload.local_queue = queue;
    workload.priority = priority;
    workload.pod_sets = {Pods(1, gpus)};
    return workload;
  }

  // Without the Workloads.
  QueueSystem System() const {
    QueueSystem system{.now = kWorldStart, .settings = &settings};
    for (const Cohort& cohort : cohorts) system.cohorts.push_back(&cohort);
    for (const ClusterQueue& queue : cluster_queues) system.cluster_queues.push_back(&queue);
    for (const LocalQueue& queue : local_queues) system.local_queues.push_back(&queue);
    for (const ResourceFlavor& flavor : flavors) system.flavors.push_back(&flavor);
    return system;
  }

  KueueSettings settings;
  std::deque<Cohort> cohorts;
  std::deque<ClusterQueue> cluster_queues;
  std::deque<LocalQueue> local_queues;
  std::deque<ResourceFlavor> flavors;
  std::deque<Workload> workloads;
};

// "-low +high:2xh100": who was preempted, and who was admitted with how many pods of which flavor.
inline std::string Describe(const std::vector<Decision>& decisions) {
  std::string text;
  for (const Decision& decision : decisions) {
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", decision.preemptor == nullptr ? '+' : '-',
                        decision.workload->name);
    for (const PodSetGrant& grant : decision.grants)
      text += fmt::format(":{}x{}", grant.count, grant.flavors.Get(kGpu));
  }
  return text;
}

}  // namespace runlens::testing
