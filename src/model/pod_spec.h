#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_list.h"
#include "model/labels.h"
#include "model/selector.h"

namespace runlens {

// Restarts a container whatever its restart policy says.
struct RestartRule {
  Text op;  // In or NotIn.
  std::vector<std::int32_t> exit_codes;

  bool operator==(const RestartRule&) const = default;
};

struct Container {
  enum class Role : std::uint8_t { kMain, kInit, kSidecar };
  enum class Restart : std::uint8_t { kAsThePod, kAlways, kOnFailure, kNever };

  Text name;
  Text image;
  Role role = Role::kMain;
  Restart restart = Restart::kAsThePod;
  bool has_probe = false;  // A readiness or startup probe. Without one it is ready as soon as it starts.
  bool has_host_port = false;
  Resources requests;  // A limit stands in for a request that is missing.
  Resources limits;
  SharedList<RestartRule> restart_rules;

  bool operator==(const Container&) const = default;
};

struct Taint {
  Text key;
  Text value;
  Text effect;  // NoSchedule, PreferNoSchedule or NoExecute.

  // "key=value:NoSchedule"
  std::string ToString() const;
};

struct Toleration {
  Text key;
  Text op;  // Exists, Gt, Lt, or Equal when empty.
  Text value;
  Text effect;
  std::optional<std::int64_t> seconds;

  bool Tolerates(const Taint& taint) const;
  bool operator==(const Toleration&) const = default;
};

struct NodeSelectorTerm {
  std::vector<Requirement> labels;
  std::vector<Requirement> fields;  // Only metadata.name exists.

  bool operator==(const NodeSelectorTerm&) const = default;
};

// What a pod asks for. The pods of one job mostly share a single copy.
struct PodSpec {
  std::vector<Container> containers;  // Init containers and sidecars first, in their order.
  Resources requests;                 // What the scheduler charges: see EffectiveRequests.
  Text restart_policy;                // Always when empty.
  Text scheduler;
  std::int32_t priority = 0;
  bool has_empty_dir = false;
  std::optional<std::int64_t> deadline_seconds;
  Labels node_selector;
  std::vector<NodeSelectorTerm> node_affinity;  // Required terms, of which one must match.
  std::vector<Toleration> tolerations;
  std::vector<Text> scheduling_gates;
  std::vector<Text> volume_claims;  // Names of PersistentVolumeClaims.

  const Container* FindContainer(std::string_view name) const;
  // By its own policy, or else by the pod's. Never kAsThePod.
  Container::Restart RestartPolicyOf(const Container& container) const;
  // Whether the kubelet starts `container` again after it has failed with `exit_code`.
  bool RestartsAfter(const Container& container, std::int32_t exit_code) const;
  bool operator==(const PodSpec&) const = default;
};

using PodSpecPtr = std::shared_ptr<const PodSpec>;

// The scheduler's sum: sidecars add to the main containers, an init container counts where it outweighs them,
// `pod_level` requests replace the result for CPU, memory and huge pages, and `overhead` comes on top.
Resources EffectiveRequests(const std::vector<Container>& containers, const Resources& pod_level,
                            const Resources& overhead);

// Adds `times` of `more` to `total`, saturating.
void AddResources(Resources& total, const Resources& more, Amount times = 1);

// Some alike pods that an owner or a Workload declares.
struct PodSet {
  Text name;  // Their role, in lower case for an owner: "main", "worker".
  std::int32_t count = 0;
  std::optional<std::int32_t> min_count;  // Fewer will do: partial admission, an autoscaled group.
  PodSpecPtr spec;                        // Never null.
  Text required_topology;                 // The node label whose one value all its pods must share.
};

}  // namespace runlens
