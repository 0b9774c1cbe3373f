#pragma once

#include "model/object.h"

namespace runlens {

// Read for its labels, which a ClusterQueue selects on.
struct Namespace : ObjectOf<Kind::kNamespace> {};

}  // namespace runlens
