#include "queues/demand.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "inventory/accelerators.h"
#include "queues/charged_requests.h"

namespace runlens {
namespace {

std::int32_t PodsLeft(const Workload& workload, const PodSet& set) {
  const auto done = std::ranges::find(workload.reclaimable, set.name, &PodSetCount::name);
  return std::max(set.count, 0) -
         (done == workload.reclaimable.end() ? 0 : std::clamp(done->count, 0, std::max(set.count, 0)));
}

const PodSetAssignment* FindAssignment(const Workload* workload, const Text& pod_set) {
  if (workload == nullptr) return nullptr;
  const auto found = std::ranges::find(workload->assignments, pod_set, &PodSetAssignment::name);
  return found == workload->assignments.end() ? nullptr : &*found;
}

// Kueue's own sums have defaults and exclusions applied that the template does not show.
Resources RequestsOf(const Workload& workload, const PodSet& set, std::int32_t pods, const KueueSettings* settings) {
  const auto summed = std::ranges::find(workload.requests, set.name, &PodSetRequests::name);
  if (summed != workload.requests.end()) return summed->total;
  Resources total;
  const PodSetAssignment* assignment = FindAssignment(&workload, set.name);
  const std::int32_t assigned = assignment == nullptr ? 0 : assignment->count.value_or(set.count);
  if (assigned <= 0) {
    AddResources(total, settings == nullptr ? set.spec->requests : ChargedRequests(set.spec->requests, *settings),
                 pods);
    return total;
  }
  for (const auto& [resource, amount] : assignment->usage)
    total[resource] = SaturatingMultiply(amount / assigned, pods);
  return total;
}

// Only the labels that the flavor sets can be judged here; the rest are up to the nodes.
std::optional<std::string> ObjectionTo(const ResourceFlavor& flavor, const PodSet& set) {
  const PodSpec& spec = *set.spec;
  if (!set.required_topology.empty() && flavor.topology.empty())
    return fmt::format("the pods require a topology, but flavor {} has no topologyName", flavor.name);
  for (const Taint& taint : flavor.node_taints) {
    const auto tolerates = [&](const Toleration& toleration) { return toleration.Tolerates(taint); };
    if (taint.effect != "PreferNoSchedule" && std::ranges::none_of(spec.tolerations, tolerates) &&
        std::ranges::none_of(flavor.tolerations, tolerates)) {
      return fmt::format("flavor {} has the taint {}, which the pods do not tolerate", flavor.name, taint.ToString());
    }
  }
  const auto clash = [&](const Requirement& wanted) -> std::optional<std::string> {
    const Text* value = flavor.node_labels.Find(wanted.key);
    if (value == nullptr || wanted.Accepts(value)) return std::nullopt;
    return fmt::format("the pods select {}, and flavor {} has {}", wanted.ToString(), flavor.name, *value);
  };
  for (const auto& [key, value] : spec.node_selector) {
    if (auto objection = clash({key, "In", {value}})) return objection;
  }
  std::optional<std::string> objection;
  for (const NodeSelectorTerm& term : spec.node_affinity) {
    const auto unmet = std::ranges::find_if(term.labels, [&](const Requirement& r) { return clash(r).has_value(); });
    if (unmet == term.labels.end()) return std::nullopt;
    objection = clash(*unmet);
  }
  return objection;
}

// A slice that grows stays in its flavor.
void AddOptions(const ResourceGroup& group, const PodSet& set, const DemandContext& context, Demand& demand) {
  Demand::Part& part = demand.parts.back();
  const PodSetAssignment* replaced = FindAssignment(context.replaced, set.name);
  const Text* bound_to = replaced == nullptr ? nullptr : replaced->flavors.Find(part.requests.front().resource);
  for (std::size_t position = 0; position < group.flavors.size(); ++position) {
    const Text& name = group.flavors[position].flavor;
    if (bound_to != nullptr && *bound_to != name) continue;
    const ResourceFlavor* flavor = context.find_flavor(name);
    std::optional<std::string> objection = flavor == nullptr ? std::nullopt : ObjectionTo(*flavor, set);
    Demand::Option option{name, position, {}};
    for (std::size_t i = 0; i < part.requests.size() && !objection; ++i) {
      const Text& resource = part.requests[i].resource;
      option.cells.push_back(demand.queue->FindCell({name, resource}));
      if (option.cells.back() == nullptr) objection = fmt::format("flavor {} has no quota for {}", name, resource);
    }
    if (!objection) {
      part.options.push_back(std::move(option));
    } else if (std::ranges::count(demand.objections, *objection) == 0) {
      demand.objections.push_back(*std::move(objection));
    }
  }
}

void AddPodSet(const Workload& workload, const PodSet& set, const DemandContext& context, Demand& demand) {
  const std::int32_t pods = PodsLeft(workload, set);
  const Resources requests = RequestsOf(workload, set, pods, context.settings);
  const PodSetAssignment* replaced = FindAssignment(context.replaced, set.name);
  const std::vector<ResourceGroup>& groups = demand.queue->queue()->resource_groups;
  for (const auto& [resource, amount] : requests) {
    const auto covers = [&](const ResourceGroup& group) { return std::ranges::count(group.covered, resource) > 0; };
    if (amount > 0 && std::ranges::none_of(groups, covers)) demand.uncovered.push_back(resource);
  }
  for (const ResourceGroup& group : groups) {
    Demand::Part part{.pod_set = demand.counts.size(), .flavors_in_group = group.flavors.size()};
    for (const Text& resource : group.covered) {
      if (resource != "pods" && !requests.Has(resource)) continue;
      part.requests.push_back({resource, resource == "pods" ? pods : std::max<Amount>(requests.Get(resource), 0),
                               replaced == nullptr ? 0 : std::max<Amount>(replaced->usage.Get(resource), 0)});
    }
    if (part.requests.empty()) continue;
    demand.parts.push_back(std::move(part));
    AddOptions(group, set, context, demand);
  }
  demand.counts.push_back(pods);
  demand.min_counts.push_back(PodsToAdmit(workload, set));
}

}  // namespace

Amount Demand::AmountOf(const Part& part, const Request& request, std::int32_t count) const {
  const std::int32_t all = counts[part.pod_set];
  return std::max<Amount>((count < all ? request.total / all * count : request.total) - request.held, 0);
}

Demand DemandOf(const Workload& workload, const QuotaNode& queue, const DemandContext& context) {
  Demand demand{.queue = &queue};
  for (const PodSet& set : workload.pod_sets) AddPodSet(workload, set, context, demand);
  if (context.settings != nullptr && context.settings->ignores_undeclared_resources) demand.uncovered.clear();
  std::ranges::stable_partition(demand.uncovered, IsAccelerator);
  return demand;
}

std::int32_t PodsToAdmit(const Workload& workload, const PodSet& set) {
  return std::min(PodsLeft(workload, set), std::max(set.min_count.value_or(set.count), 0));
}

}  // namespace runlens
