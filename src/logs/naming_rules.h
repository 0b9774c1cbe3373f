#pragma once

#include <string_view>

#include "kinds/pod_naming.h"
#include "logs/store.h"

namespace runlens {

// The names that the controllers of `run` give pods, also through objects that they have deleted since.
PodNaming NamingOf(const Run& run);

// Whether the API server seems to have generated the name, so that no other pod has had it.
bool HasRandomEnd(std::string_view pod);

}  // namespace runlens
