#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/owner.h"
#include "model/run_manifest.h"
#include "schema/common_fields.h"
#include "schema/pod_spec_fields.h"

// What the schemas of all kinds of owner share.
namespace runlens {

// A pod set in the terms of any kind: `replicas` times the pods of one replica.
struct RoleDraft {
  Text name;
  std::optional<std::int32_t> replicas;
  std::optional<std::int32_t> min_replicas;
  std::optional<std::int32_t> max_replicas;
  std::int32_t width = 1;  // A Job's parallelism, a Ray group's hosts, a LeaderWorkerSet's size.
  std::optional<std::int32_t> completions;
  bool suspended = false;
  PodTemplateDraft pod;
  Text step;                  // In a TrainingRuntime: "trainer", or an initializer.
  std::vector<Text> targets;  // Of a TrainJob's patch: the roles that it changes.

  std::int32_t pods_per_replica() const;
};

struct RoleCounts {
  Text name;
  std::int32_t active = 0;
  std::int32_t ready = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
};

struct FailureRuleDraft {
  Text action;
  std::vector<Text> pod_conditions;
};

struct OwnerDraft : Owner {
  RoleDraft main;  // For a kind that has one template.
  std::vector<RoleDraft> roles;
  std::vector<RoleCounts> counts;
  std::optional<std::int32_t> min_workers;  // An elastic PyTorchJob's.
  std::vector<PartStatus> all_parts;
  Text completion_mode;
  Text startup_policy;
  std::vector<FailureRuleDraft> failure_rules;
  bool autoscales = false;

  // Only a manifest needs these.
  Text priority_class;
  std::optional<Container> autoscaler;  // Ray's: only its requests and limits.
  Text submission_mode;
  Labels cluster_selector;
  bool shuts_down = false;
  TrainerRequest trainer;
};

// How the manifest of one kind is read.
struct ManifestForm {
  Table<OwnerDraft> fields;  // All but the metadata.
  // Fills in the pods of `manifest`, as Kueue would count them.
  void (*finish)(OwnerDraft& draft, RunManifest& manifest, Reading& reading);
};

inline Table<OwnerDraft> InSpec(Table<OwnerDraft> spec) { return Fields<OwnerDraft>(Nest("spec", spec)); }

inline auto MainTemplate(std::string_view name, std::uint32_t number = 0) {
  return Nest<&OwnerDraft::main, &RoleDraft::pod>(name, number, PodTemplateFields());
}
inline auto MainReplicas(std::uint32_t number = 0) {
  return Read<&OwnerDraft::main, &RoleDraft::replicas>("replicas", number);
}
Table<OwnerDraft> JobSpecFields();

// `a` times `b`, neither below zero nor past the largest count.
std::int32_t Times(std::int32_t a, std::int32_t b);
PodSet FinishRole(RoleDraft& role, Reading& reading);
PodTemplate FinishTemplate(RoleDraft role, Reading& reading);
// The same for pods that are to be made as they stand, so it complains of what no cluster would take.
void AddPodSet(RoleDraft role, RunManifest& manifest, Reading& reading);
// Turns `main`, or each of `roles`, into a pod set.
bool FinishMain(OwnerDraft& owner, Reading& reading);
bool FinishRoles(OwnerDraft& owner, Reading& reading);

template <auto kFinish>
ObjectSchema OwnerSchema(Table<OwnerDraft> spec, Table<OwnerDraft> status) {
  return SchemaOf<Owner, kFinish>(Fields<OwnerDraft>(Metadata(), Nest("spec", 2, spec), Nest("status", 3, status)));
}

}  // namespace runlens
