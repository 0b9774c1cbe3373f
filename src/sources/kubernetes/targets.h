#pragma once

#include <string>
#include <vector>

#include "model/batch.h"
#include "sources/common/source.h"
#include "sources/decode/resource_types.h"

namespace runlens {

// One collection to read.
struct Target {
  const ResourceType* type = nullptr;
  std::string ns;                      // Empty for all.
  std::vector<std::string> fallbacks;  // The namespaces to read instead if this is forbidden.

  Collection collection() const { return {System::kKubernetes, type->kind, type->Name(), ns}; }
};

// What `request` needs, each collection once, and the slowest to read first.
std::vector<Target> TargetsOf(const SourceRequest& request);

}  // namespace runlens
