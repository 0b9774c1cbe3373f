#pragma once

#include <string_view>
#include <utility>

#include "base/result.h"

namespace runlens {

// Ends each message about input of the wrong sort.
inline constexpr std::string_view kHowToSave = "save it with: kubectl get pods,jobs,nodes -A -o json";

// For a file that is not damaged, but holds something else than Kubernetes objects. In a folder it is skipped.
template <typename... Args>
Failure NoObjects(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(Code::kNotFound, format, std::forward<Args>(args)...);
}
inline bool HoldsNoObjects(const Error& error) { return error.code == Code::kNotFound; }

inline Failure CannotRead(std::string_view name, const Error& error) {
  return Fail(Code::kInvalid, "read {}: {}", name, error.message);
}

inline Failure NeitherJsonNorYaml() {
  return NoObjects("it is neither JSON nor YAML with Kubernetes objects; {}", kHowToSave);
}

}  // namespace runlens
