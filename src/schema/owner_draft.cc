#include "schema/owner_draft.h"

#include <algorithm>

#include <fmt/core.h>
#include <utility>
#include "base/text/strings.h"

namespace runlens {

std::int32_t Times(std::int32_t a, std::int32_t b) { return ToInt32(std::int64_t{std::max(a, 0)} * std::max(b, 0)); }

std::int32_t RoleDraft::pods_per_replica() const { return std::min(width, completions.value_or(width)); }

Table<OwnerDraft> JobSpecFields() {
  return Fields<OwnerDraft>(Read<&OwnerDraft::main, &RoleDraft::width>("parallelism", 1),
                            Read<&OwnerDraft::main, &RoleDraft::completions>("completions", 2),
                            Read<&Owner::deadline_seconds>("activeDeadlineSeconds", 3),  //
                            MainTemplate("template", 6),                                 //
                            Read<&Owner::backoff_limit>("backoffLimit", 7),              //
                            Read<&OwnerDraft::completion_mode>("completionMode", 9),     //
                            Read<&Owner::suspended>("suspend", 10),                      //
                            Read<&Owner::managed_by>("managedBy", 15));
}

PodSet FinishRole(RoleDraft& role, Reading& reading) {
  std::int32_t replicas = role.replicas.value_or(role.min_replicas.value_or(1));
  replicas = std::min(std::max(replicas, role.min_replicas.value_or(0)), role.max_replicas.value_or(INT32_MAX));
  return {.name = reading.texts.Intern(role.name.empty() ? "main" : ToLower(role.name)),
          .count = role.suspended ? 0 : Times(replicas, role.pods_per_replica()),
          .spec = FinishPodSpec(role.pod.spec, reading),
          .required_topology = role.pod.required_topology};
}

PodTemplate FinishTemplate(RoleDraft role, Reading& reading) {
  const PodSpecDraft& spec = role.pod.spec;
  PodTemplate written{.containers = spec.containers,
                      .pod_level = spec.pod_level,
                      .overhead = spec.overhead,
                      .priority_class = spec.priority_class,
                      .runtime_class = spec.runtime_class,
                      .node = spec.node,
                      .kueue_labels = role.pod.kueue_labels,
                      .has_pod_affinity = spec.has_pod_affinity,
                      .must_spread = std::ranges::count(spec.spread_policies, Text("DoNotSchedule")) > 0,
                      .claims_devices = !spec.device_claims.empty()};
  written.set = FinishRole(role, reading);
  return written;
}

void AddPodSet(RoleDraft role, RunManifest& manifest, Reading& reading) {
  if (std::ranges::count(role.pod.spec.containers, Container::Role::kMain, &Container::role) == 0) {
    reading.Complain("containers", role.name.empty() ? "is missing" : fmt::format("is missing for {}", role.name));
  }
  manifest.pod_sets.push_back(FinishTemplate(std::move(role), reading));
}

bool FinishMain(OwnerDraft& owner, Reading& reading) {
  owner.pod_sets.push_back(FinishRole(owner.main, reading));
  return true;
}

bool FinishRoles(OwnerDraft& owner, Reading& reading) {
  for (RoleDraft& role : owner.roles) {
    PodSet& set = owner.pod_sets.emplace_back(FinishRole(role, reading));
    std::int32_t fewest = set.count;
    if (owner.autoscales && role.min_replicas) fewest = Times(*role.min_replicas, role.pods_per_replica());
    if (owner.min_workers && set.name == "worker") fewest = *owner.min_workers;
    if (fewest < set.count) set.min_count = fewest;
  }
  return true;
}

}  // namespace runlens
