#pragma once

#include "model/object.h"

namespace runlens {

// A PersistentVolumeClaim.
struct VolumeClaim : ObjectOf<Kind::kVolumeClaim> {
  Text phase;  // Pending, Bound or Lost.
  Text volume;
};

}  // namespace runlens
