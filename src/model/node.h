#pragma once

#include <memory>
#include <vector>

#include "model/object.h"
#include "model/pod_spec.h"

namespace runlens {

struct Node : ObjectOf<Kind::kNode> {
  bool cordoned = false;
  std::vector<Taint> taints;
  Resources capacity;
  Resources allocatable;

  bool is_ready() const { return TrueCondition("Ready") != nullptr; }
  bool is_usable() const { return is_ready() && !cordoned; }
};

using NodePtr = std::shared_ptr<const Node>;

}  // namespace runlens
