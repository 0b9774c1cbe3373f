#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/object.h"

namespace runlens {

struct ObjectSchema;

// One Kubernetes kind that runlens reads.
struct ResourceType {
  std::string_view group;                  // Empty for the core group.
  std::vector<std::string_view> versions;  // Those that its schema reads, the preferred one first.
  std::string_view api_kind;               // "Job"
  std::string_view plural;                 // "jobs"
  Kind kind;
  bool namespaced;
  // In the core, batch, apps, policy or scheduling group at v1: every server has it, so it needs no discovery.
  bool always_served;
  bool has_protobuf;
  std::string_view field_selector;  // "type=Warning" for events.
  const ObjectSchema* schema;
  // For a kind that is read in one namespace only, whatever is asked about. It then counts as cluster-wide.
  std::string_view fixed_ns;

  // "pods", "jobs.batch", "workloads.kueue.x-k8s.io"
  std::string Name() const;
};

std::span<const ResourceType> ResourceTypes();
// Null for a kind that runlens has no schema for.
const ResourceType* FindResourceType(std::string_view group, std::string_view api_kind);

}  // namespace runlens
