#include "model/pod_spec.h"

#include <algorithm>

namespace runlens {

std::string Taint::ToString() const { return fmt::format("{}{}{}:{}", key, value.empty() ? "" : "=", value, effect); }

bool Toleration::Tolerates(const Taint& taint) const {
  if (!effect.empty() && effect != taint.effect) return false;
  if (!key.empty() && key != taint.key) return false;
  return op == "Exists" || value == taint.value;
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
