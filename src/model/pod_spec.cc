#include "model/pod_spec.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {

std::string Taint::ToString() const { return fmt::format("{}{}{}:{}", key, value.empty() ? "" : "=", value, effect); }

bool Toleration::Tolerates(const Taint& taint) const {
  if (!effect.empty() && effect != taint.effect) return false;
  if (!key.empty() && key != taint.key) return false;
  if (op != "Gt" && op != "Lt") return op == "Exists" || value == taint.value;
  const std::optional<std::int64_t> bound = ParseInteger(value);
  const std::optional<std::int64_t> number = ParseInteger(taint.value);
  return bound && number && (op == "Gt" ? *number > *bound : *number < *bound);
}

Container::Restart PodSpec::RestartPolicyOf(const Container& container) const {
  using enum Container::Restart;
  if (container.restart != kAsThePod) return container.restart;
  if (restart_policy == "Never") return kNever;
  return restart_policy == "OnFailure" ? kOnFailure : kAlways;
}

bool PodSpec::RestartsAfter(const Container& container, std::int32_t exit_code) const {
  const auto matches = [&](const RestartRule& rule) {
    return (std::ranges::count(rule.exit_codes, exit_code) > 0) == (rule.op == "In");
  };
  return RestartPolicyOf(container) != Container::Restart::kNever ||
         std::ranges::any_of(container.restart_rules, matches);
}

const Container* PodSpec::FindContainer(std::string_view name) const {
  const auto found = std::ranges::find_if(containers, [&](const Container& c) { return c.name == name; });
  return found == containers.end() ? nullptr : &*found;
}

void AddResources(Resources& total, const Resources& more, Amount times) {
  for (const auto& [resource, amount] : more) {
    Amount& sum = total[resource];
    sum = SaturatingAdd(sum, SaturatingMultiply(amount, times));
  }
}

Resources EffectiveRequests(const std::vector<Container>& containers, const Resources& pod_level,
                            const Resources& overhead) {
  Resources running;  // Sidecars so far, and in the end the main containers too.
  Resources init_peak;
  for (const Container& container : containers) {
    if (container.role != Container::Role::kInit) {
      AddResources(running, container.requests);
      continue;
    }
    Resources during_init = running;
    AddResources(during_init, container.requests);
    for (const auto& [resource, amount] : during_init) init_peak[resource] = std::max(init_peak.Get(resource), amount);
  }
  for (const auto& [resource, amount] : init_peak) running[resource] = std::max(running.Get(resource), amount);
  for (const auto& [resource, amount] : pod_level) {
    if (resource == "cpu" || resource == "memory" || resource.view().starts_with("hugepages-"))
      running[resource] = amount;
  }
  AddResources(running, overhead);
  return running;
}

}  // namespace runlens
