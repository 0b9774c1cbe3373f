#pragma once

#include <string_view>

#include "base/result.h"

namespace runlens {

// Ends each message about input of the wrong sort.
inline constexpr std::string_view kHowToSave = "save it with: kubectl get pods,jobs,nodes -A -o json";

inline Failure NeitherJsonNorYaml() {
  return Fail(Code::kInvalid, "it is neither JSON nor YAML with Kubernetes objects; {}", kHowToSave);
}

}  // namespace runlens
