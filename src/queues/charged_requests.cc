#include "queues/charged_requests.h"

#include <algorithm>
#include <cmath>

namespace runlens {
namespace {

double UnitsPerWhole(const Text& resource) { return resource == "cpu" ? 1000 : 1; }

}  // namespace

bool IsExcluded(const Text& resource, const KueueSettings& settings) {
  return std::ranges::any_of(settings.excluded_resource_prefixes,
                             [&](const Text& prefix) { return resource.view().starts_with(prefix); });
}

Resources ChargedRequests(const Resources& requests, const KueueSettings& settings) {
  Resources charged;
  SmallMap<double> generated;
  const auto wholes_of = [&](const Text& resource) {
    return static_cast<double>(requests.Get(resource)) / UnitsPerWhole(resource);
  };
  for (const auto& [resource, amount] : requests) {
    if (IsExcluded(resource, settings)) continue;
    const auto rule = std::ranges::find(settings.transformations, resource, &ResourceTransformation::input);
    if (rule == settings.transformations.end() || !rule->replaces) charged[resource] = amount;
    if (rule == settings.transformations.end()) continue;
    const bool is_multiplied = requests.Has(rule->multiply_by) && !IsExcluded(rule->multiply_by, settings);
    const double input = wholes_of(resource) * (is_multiplied ? wholes_of(rule->multiply_by) : 1);
    for (const auto& [output, factor] : rule->outputs) generated[output] += input * factor;
  }
  // A negative factor is an allowance against other outputs only. The slack keeps 0.1 x 30 from rounding up to 4.
  constexpr double kSlack = 1e-6;
  constexpr double kMost = 9e18;
  for (const auto& [resource, wholes] : generated) {
    const double amount = std::clamp(std::ceil((wholes * UnitsPerWhole(resource)) - kSlack), 0.0, kMost);
    charged[resource] = SaturatingAdd(charged.Get(resource), static_cast<Amount>(amount));
  }
  return charged;
}

}  // namespace runlens
