#pragma once

#include <cstdint>
#include <string_view>
#include "base/text/text.h"
#include "base/time.h"

namespace runlens {

// When a waiting Workload should be admitted.
struct ExpectedStart {
  enum class Basis : std::uint8_t { kLimits, kHistory, kProgress };

  // From history or progress, the start falls in the range four times out of five. From limits there is only `latest`.
  Time earliest;
  Time likely;
  Time latest;
  Basis basis = Basis::kLimits;
  Text after;  // The UID of the Workload whose end should let it start, if one stands out.

  bool operator==(const ExpectedStart&) const = default;
};

inline constexpr std::string_view kStartBases[] = {"limits", "history", "progress"};

}  // namespace runlens
