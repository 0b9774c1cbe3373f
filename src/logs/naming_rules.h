#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "logs/store.h"

namespace runlens {

// Which of the names of a run's deleted pods are known. From best to worst.
enum class NamesKnown : std::uint8_t {
  kAll,
  kUsual,  // All, if its operator is set up as usual.
  kSome,
};

struct PodNaming {
  std::vector<PodNamePattern> patterns;
  NamesKnown known = NamesKnown::kAll;
};

// The names that the controllers of `run` give pods, also through objects that they have deleted since.
PodNaming NamingOf(const Run& run);

// Whether the API server seems to have generated the name, so that no other pod has had it.
bool HasRandomEnd(std::string_view pod);

}  // namespace runlens
