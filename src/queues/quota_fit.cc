#include "queues/quota_fit.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/text/strings.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

using Outcome = QuotaFit::Outcome;

std::int32_t PodsLeft(const Workload& workload, const PodSet& set) {
  const auto done = std::ranges::find(workload.reclaimable, set.name, &PodSetCount::name);
  return std::max(set.count, 0) -
         (done == workload.reclaimable.end() ? 0 : std::clamp(done->count, 0, std::max(set.count, 0)));
}

// Kueue's own sum has defaults and exclusions applied that the template does not show.
Resources RequestsOf(const Workload& workload, const PodSet& set) {
  const std::int32_t pods = PodsToAdmit(workload, set);
  const std::int32_t left = PodsLeft(workload, set);
  Resources total;
  const auto summed = std::ranges::find(workload.requests, set.name, &PodSetRequests::name);
  if (summed == workload.requests.end()) {
    AddResources(total, set.spec->requests, pods);
    return total;
  }
  for (const auto& [resource, amount] : summed->total) total[resource] = pods < left ? amount / left * pods : amount;
  return total;
}

// Only the labels that the flavor sets can be judged here; the rest are up to the nodes.
std::optional<std::string> ObjectionTo(const ResourceFlavor& flavor, const PodSpec& spec) {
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

Outcome OutcomeOf(const QuotaFit::Shortage& shortage) {
  if (shortage.need > shortage.maximum) return Outcome::kNeverFits;
  return shortage.need > shortage.available ? Outcome::kMustWait : Outcome::kFits;
}

// `more` on top of what the Workload's earlier pod sets were given.
QuotaFit::Shortage Weigh(const FlavorResource& of, Amount more, const QuotaFit& so_far, const QuotaNode& queue) {
  const auto earlier = so_far.demand.find(of);
  return {of, SaturatingAdd(more, earlier == so_far.demand.end() ? 0 : earlier->second), queue.Available(of),
          queue.Potential(of)};
}

// The first flavor that fits, or else the one that lacks the smallest share of what is needed.
const FlavorQuota* ChooseFlavor(const ResourceGroup& group, const Resources& requests, const PodSpec& spec,
                                const QuotaNode& queue, const Snapshot& snapshot, QuotaFit& fit) {
  const FlavorQuota* best = nullptr;
  std::pair<Outcome, double> best_score;
  for (const FlavorQuota& flavor : group.flavors) {
    const auto* object = snapshot.Find<ResourceFlavor>({}, flavor.flavor);
    if (auto objection = object == nullptr ? std::nullopt : ObjectionTo(*object, spec)) {
      if (std::ranges::count(fit.objections, *objection) == 0) fit.objections.push_back(*std::move(objection));
      continue;
    }
    std::pair score(Outcome::kFits, 0.0);
    for (const auto& [resource, amount] : requests) {
      const QuotaFit::Shortage weighed = Weigh({flavor.flavor, resource}, amount, fit, queue);
      const Outcome outcome = OutcomeOf(weighed);
      const Amount has = outcome == Outcome::kNeverFits ? weighed.maximum : weighed.available;
      if (outcome != Outcome::kFits) {
        score = std::max(score, {outcome, 1 - (static_cast<double>(has) / static_cast<double>(weighed.need))});
      }
    }
    if (best == nullptr || score < best_score) std::tie(best, best_score) = std::pair(&flavor, score);
  }
  return best;
}

void AssignPodSet(const Workload& workload, const PodSet& set, const QuotaNode& queue, const Snapshot& snapshot,
                  QuotaFit& fit) {
  const Resources requests = RequestsOf(workload, set);
  const std::vector<ResourceGroup>& groups = queue.queue()->resource_groups;
  for (const auto& [resource, amount] : requests) {
    const auto covers = [&](const ResourceGroup& group) { return std::ranges::count(group.covered, resource) > 0; };
    if (amount > 0 && std::ranges::none_of(groups, covers)) fit.uncovered.push_back(resource);
  }
  std::vector<Text>& flavors = fit.flavors.emplace_back();
  for (const ResourceGroup& group : groups) {
    Resources in_group;
    for (const Text& resource : group.covered) {
      const Amount amount = resource == "pods" ? PodsToAdmit(workload, set) : requests.Get(resource);
      if (amount > 0) in_group[resource] = amount;
    }
    if (in_group.empty()) continue;
    const FlavorQuota* flavor = ChooseFlavor(group, in_group, *set.spec, queue, snapshot, fit);
    if (flavor == nullptr) {
      fit.outcome = Outcome::kNoFlavor;
      continue;
    }
    flavors.push_back(flavor->flavor);
    for (const auto& [resource, amount] : in_group) {
      Amount& sum = fit.demand[{flavor->flavor, resource}];
      sum = SaturatingAdd(sum, amount);
    }
  }
}

}  // namespace

std::int32_t PodsToAdmit(const Workload& workload, const PodSet& set) {
  return std::min(PodsLeft(workload, set), std::max(set.min_count.value_or(set.count), 0));
}

const Workload* ReplacedBy(const Workload& workload, const Snapshot& snapshot) {
  const std::string_view name = After(workload.annotations.Get("kueue.x-k8s.io/workload-slice-replacement-for"), "/");
  const Workload* replaced = name.empty() ? nullptr : snapshot.Find<Workload>(workload.ns, name);
  return replaced != nullptr && replaced->holds_quota() ? replaced : nullptr;
}

QuotaFit FitToQuota(const Workload& workload, const QuotaNode& queue, const Snapshot& snapshot) {
  QuotaFit fit;
  for (const PodSet& set : workload.pod_sets) AssignPodSet(workload, set, queue, snapshot, fit);
  std::ranges::stable_partition(fit.uncovered, IsAccelerator);
  // An elastic job that grows is charged only the difference.
  if (const Workload* replaced = ReplacedBy(workload, snapshot)) {
    for (const auto& [of, held] : ChargeOf(*replaced)) {
      if (const auto need = fit.demand.find(of); need != fit.demand.end())
        need->second = std::max<Amount>(need->second - held, 0);
    }
  }
  for (const auto& [of, need] : fit.demand) {
    const QuotaFit::Shortage weighed = Weigh(of, 0, fit, queue);
    fit.outcome = std::max(fit.outcome, OutcomeOf(weighed));
    if (OutcomeOf(weighed) != Outcome::kFits) fit.shortages.push_back(weighed);
  }
  std::ranges::stable_sort(fit.shortages, std::greater(), [](const QuotaFit::Shortage& shortage) {
    return std::pair(OutcomeOf(shortage), IsAccelerator(shortage.of.resource));
  });
  return fit;
}

PodSpec WithFlavors(PodSpec spec, const std::vector<Text>& flavors, const Snapshot& snapshot) {
  for (const Text& name : flavors) {
    const auto* flavor = snapshot.Find<ResourceFlavor>({}, name);
    if (flavor == nullptr) continue;
    for (const auto& [key, value] : flavor->node_labels) spec.node_selector[key] = value;
    spec.tolerations.insert(spec.tolerations.end(), flavor->tolerations.begin(), flavor->tolerations.end());
  }
  return spec;
}

}  // namespace runlens
