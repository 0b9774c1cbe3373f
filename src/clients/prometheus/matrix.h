#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace runlens {

// One series of a range query's reply. The views die when the visitor returns.
struct MatrixSeries {
  struct Point {
    double unix_seconds = 0;
    double value = 0;  // Finite: NaN and infinities are left out.
  };

  std::span<const std::pair<std::string_view, std::string_view>> labels;
  std::span<const Point> points;
};

using MatrixVisitor = std::function<void(const MatrixSeries&)>;

// Visits each series of `body`. Returns the reasons that the store gives why there can be more.
Result<std::vector<std::string>> ParseMatrix(std::string body, const MatrixVisitor& visit);

}  // namespace runlens
