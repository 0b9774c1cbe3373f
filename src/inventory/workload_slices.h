#pragma once

#include <string_view>

#include "base/text/strings.h"
#include "model/workload.h"

namespace runlens {

// An elastic job grows by a new Workload, or slice, of its whole new size. This is the name of the slice whose place
// `workload` is to take. Empty if there is none.
inline std::string_view NameOfReplacedSlice(const Workload& workload) {
  return After(workload.annotations.Get("kueue.x-k8s.io/workload-slice-replacement-for"), "/");
}

}  // namespace runlens
