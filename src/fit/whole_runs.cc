#include "fit/whole_runs.h"
#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "inventory/ownership.h"
#include "model/pod_policy.h"

namespace runlens {

namespace {

constexpr std::string_view kPodGroupType = "PodGroup";

// Kueue tells roles apart by what bears on scheduling.
bool IsSameRole(const PodTemplate& a, const PodTemplate& b) {
  const PodSpec& one = *a.set.spec;
  const PodSpec& other = *b.set.spec;
  return one.requests == other.requests && one.node_selector == other.node_selector &&
         one.node_affinity == other.node_affinity && one.tolerations == other.tolerations;
}

Text NamespaceOfRuntime(const RunManifest& job) {
  return job.trainer->runtime_kind == "TrainingRuntime" ? job.ns : Text();
}

void Overwrite(auto& values, auto newer) {
  newer.AddMissing(values);
  values = std::move(newer);
}

void ApplyPatch(const PodTemplate& patch, PodTemplate& role) {
  const PodSpec& change = *patch.set.spec;
  PodSpec spec = *role.set.spec;
  Overwrite(spec.node_selector, change.node_selector);
  if (!change.node_affinity.empty()) spec.node_affinity = change.node_affinity;
  if (!change.tolerations.empty()) spec.tolerations = change.tolerations;
  if (!change.scheduling_gates.empty()) spec.scheduling_gates = change.scheduling_gates;
  spec.volume_claims.insert(spec.volume_claims.end(), change.volume_claims.begin(), change.volume_claims.end());
  role.set.spec = std::make_shared<PodSpec>(std::move(spec));
  role.has_pod_affinity |= patch.has_pod_affinity;
  if (!patch.set.required_topology.empty()) role.set.required_topology = patch.set.required_topology;
}

}  // namespace

std::vector<RunManifest> JoinPodGroups(const std::vector<RunManifest>& manifests) {
  std::vector<RunManifest> runs;
  std::map<std::pair<Text, Text>, std::size_t> groups;
  for (const RunManifest& manifest : manifests) {
    const Text name = manifest.type == "Pod" && manifest.has_known_pods ? PodGroupName(manifest) : Text();
    const std::size_t at =
        name.empty() ? runs.size() : groups.try_emplace({manifest.ns, name}, runs.size()).first->second;
    if (at == runs.size()) {
      runs.push_back(manifest);
      if (!name.empty()) std::tie(runs.back().type, runs.back().name) = std::pair(Text(kPodGroupType), name);
      continue;
    }
    std::vector<PodTemplate>& roles = runs[at].pod_sets;
    const PodTemplate& pod = manifest.pod_sets.front();
    const auto role = std::ranges::find_if(roles, [&](const PodTemplate& other) { return IsSameRole(pod, other); });
    if (role != roles.end()) {
      ++role->set.count;
    } else {
      roles.emplace_back(pod).set.name = manifest.name;
    }
  }
  return runs;
}

void ApplyRuntime(RunManifest& manifest, const Destination& destination) {
  if (!manifest.trainer) return;
  const TrainerRequest& trainer = *manifest.trainer;
  const auto* runtime = destination.Find<TrainingRuntime>(NamespaceOfRuntime(manifest), trainer.runtime);
  if (runtime == nullptr) return;
  manifest.pod_sets = runtime->roles;
  for (PodTemplate& role : manifest.pod_sets) {
    const bool is_trainer = role.set.name == runtime->trainer_role;
    const bool is_mpi_node = runtime->uses_mpi && role.set.name == "node";
    if (is_trainer) role.set.count = runtime->uses_mpi ? runtime->nodes : trainer.nodes.value_or(runtime->nodes);
    if (is_mpi_node && trainer.nodes)
      role.set.count = runtime->launcher_is_node ? std::max(*trainer.nodes - 1, 1) : *trainer.nodes;
    for (Container& container : role.containers) {
      if (container.name != "node" || !(is_trainer || (is_mpi_node && runtime->launcher_is_node))) continue;
      Overwrite(container.requests, trainer.per_node.requests);
      Overwrite(container.limits, trainer.per_node.limits);
    }
    for (const PodTemplate& patch : trainer.patches) {
      if (patch.set.name == role.set.name) ApplyPatch(patch, role);
    }
  }
}

std::optional<Obstacle> FindMissingPart(const RunManifest& manifest, const Destination& destination) {
  if (!manifest.has_known_pods) {
    return Obstacle{FitOutcome::kUnknown, Cause::kNone,
                    manifest.type == "RayJob"
                        ? "it goes to a Ray cluster that exists already, which decides that itself"
                        : Say("runlens cannot work out the pods of kind {} from its manifest", manifest.type)};
  }
  if (manifest.trainer && manifest.pod_sets.empty()) {
    const Text ns = NamespaceOfRuntime(manifest);
    const Text& name = manifest.trainer->runtime;
    const Phrase runtime = Say("{}TrainingRuntime \"{}\"", ns.empty() ? "Cluster" : "", name);
    if (!destination.KnowsAll(Kind::kTrainingRuntime, manifest.ns)) {
      return Obstacle{FitOutcome::kUnknown, Cause::kNone, Say("its pods are in {}, which was not read", runtime),
                      "Give the runtime's manifest too."};
    }
    return Obstacle{FitOutcome::kNever, Cause::kInvalidSpec,
                    Say("there is no {}{}", runtime, destination.ButThereIs(Kind::kTrainingRuntime, ns, name))};
  }
  if (manifest.type != kPodGroupType) return std::nullopt;
  std::int64_t given = 0;
  for (const PodTemplate& role : manifest.pod_sets) given += role.set.count;
  const std::int64_t total =
      ParseInteger(manifest.annotations.Get("kueue.x-k8s.io/pod-group-total-count")).value_or(given);
  if (given >= total) return std::nullopt;
  return Obstacle{FitOutcome::kWaits, Cause::kPodGroupIncomplete,
                  Say("its group has {}, and the manifests have {}", Count(total, "pod"), given),
                  "Give the manifests of all its pods."};
}

}  // namespace runlens
