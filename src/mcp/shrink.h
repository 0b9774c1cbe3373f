#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/json/json.h"

namespace runlens {

struct Shrunk {
  Json value;
  std::vector<std::string> cuts;  // For each path: "drain.runs: 12 of 110 items shown".
};

// Cuts the longest lists, maps and texts of `value` until the result `fits`, or as far as that goes.
// Identifiers and cursors stay whole.
Shrunk Shrink(const Json& value, const std::function<bool(const Shrunk&)>& fits);

// The largest number up to `most` that `fits`, given that a smaller one fits sooner. 1 if none does.
std::size_t MostThatFit(std::size_t most, const std::function<bool(std::size_t)>& fits);

}  // namespace runlens
