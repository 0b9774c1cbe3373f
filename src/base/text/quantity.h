#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace runlens {

// An amount of a resource as the scheduler and Kueue count it: CPU in millicores, all else in whole units.
using Amount = std::int64_t;
inline constexpr Amount kMaxAmount = std::numeric_limits<Amount>::max();

// Reads a Kubernetes quantity ("1500m", "1k", "1.5Gi", "2e3") of `resource`. Rounds up, and saturates.
std::optional<Amount> ParseAmount(std::string_view resource, std::string_view quantity);
// The same as a plain number, for a weight or a fraction of a device: 1.5 for "1500m".
std::optional<double> ParseQuantity(std::string_view quantity);
// "2", "550m", "2112Mi", "1.5Gi": exact where that is short, and otherwise to one decimal.
std::string FormatAmount(std::string_view resource, Amount amount);
// Whether `resource` is counted in bytes.
bool IsByteResource(std::string_view resource);

Amount SaturatingAdd(Amount a, Amount b);
Amount SaturatingMultiply(Amount a, Amount b);

}  // namespace runlens
