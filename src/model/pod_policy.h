#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include "model/object.h"
#include "model/pod_template.h"
#include "model/selector.h"

namespace runlens {

// The objects that shape or refuse a pod as it is created.

struct LimitRangeItem {
  Text type;  // Container, Pod or PersistentVolumeClaim.
  Resources min;
  Resources max;
  Resources default_limits;
  Resources default_requests;
  Resources max_ratio;  // Of limit to request, in thousandths.
};

struct LimitRange : ObjectOf<Kind::kLimitRange> {
  std::vector<LimitRangeItem> items;
};

// A ResourceQuota of Kubernetes. Its keys are such as "requests.cpu", "limits.memory" and "count/jobs.batch".
struct NamespaceQuota : ObjectOf<Kind::kResourceQuota> {
  Resources hard;
  Resources used;
  std::vector<Requirement> scopes;  // The key is the scope's name. A pod counts if it is in all of them.
};

struct RuntimeClass : ObjectOf<Kind::kRuntimeClass> {
  Resources overhead;
  Labels node_selector;
  std::vector<Toleration> tolerations;
};

// Kubeflow's, or without a namespace its ClusterTrainingRuntime.
struct TrainingRuntime : ObjectOf<Kind::kTrainingRuntime> {
  std::vector<PodTemplate> roles;
  Text trainer_role;
  std::int32_t nodes = 1;
  bool uses_mpi = false;
  bool launcher_is_node = false;
};

// "cpu" for the key "requests.cpu" or "limits.cpu" of a NamespaceQuota.
inline std::string_view ResourceOfQuotaKey(std::string_view key) {
  return key.starts_with("requests.") || key.starts_with("limits.") ? key.substr(key.find('.') + 1) : key;
}

}  // namespace runlens
