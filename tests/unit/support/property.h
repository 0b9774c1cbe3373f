#pragma once

#include <rapidcheck.h>

#include <cstdlib>
#include <utility>

namespace runlens::testing {

// Whether `property` holds for generated arguments; if not, RapidCheck prints the smallest case that it found.
// The seed is fixed unless RC_PARAMS is set, as in RC_PARAMS="seed=7 max_success=100000".
template <typename Property>
bool Holds(Property&& property) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return rc::check(std::forward<Property>(property));
}

}  // namespace runlens::testing
