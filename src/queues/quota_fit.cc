#include "queues/quota_fit.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "inventory/accelerators.h"
#include "inventory/workload_slices.h"
#include "queues/flavor_assigner.h"
#include "queues/kueue_settings.h"

namespace runlens {
namespace {

using Outcome = QuotaFit::Outcome;
using Choices = std::vector<const Demand::Option*>;  // By part. Null where no flavor suits.

Outcome OutcomeOf(const QuotaFit::Shortage& shortage) {
  if (SaturatingAdd(shortage.need, shortage.held) > shortage.maximum) return Outcome::kNeverFits;
  return shortage.need > shortage.available ? Outcome::kMustWait : Outcome::kFits;
}

// What the pod sets so far ask for, at their smallest.
struct Tally {
  QuotaCharge need;
  QuotaCharge held;

  void Add(const Demand& demand, const Demand::Part& part, const Demand::Option& option) {
    for (std::size_t i = 0; i < part.requests.size(); ++i) {
      const Demand::Request& request = part.requests[i];
      AddTo(need, *option.cells[i], demand.AmountOf(part, request, demand.min_counts[part.pod_set]));
      if (request.held > 0) AddTo(held, *option.cells[i], request.held);
    }
  }
  QuotaFit::Shortage Weigh(const QuotaCell& cell, const QuotaUsage& usage) const {
    return {cell.of, AmountIn(need, cell), usage.Available(cell), cell.Potential(), AmountIn(held, cell)};
  }
};

// How far `option` is from fitting: by its worst resource, and then by the share of that which it lacks.
std::pair<Outcome, double> Distance(const Tally& with_it, const Demand::Option& option, const QuotaUsage& usage) {
  std::pair distance(Outcome::kFits, 0.0);
  for (const QuotaCell* cell : option.cells) {
    const QuotaFit::Shortage weighed = with_it.Weigh(*cell, usage);
    const Outcome outcome = OutcomeOf(weighed);
    if (outcome == Outcome::kFits) continue;
    const Amount has = outcome == Outcome::kNeverFits ? weighed.maximum : weighed.available;
    const double share = static_cast<double>(has) / static_cast<double>(std::max<Amount>(weighed.need, 1));
    distance = std::max(distance, {outcome, 1 - share});
  }
  return distance;
}

// For each part the first flavor that fits, or else the nearest.
Choices ChooseNearest(const Demand& demand, const QuotaUsage& usage) {
  Choices choices;
  Tally so_far;
  for (const Demand::Part& part : demand.parts) {
    const Demand::Option* best = part.options.empty() ? nullptr : &part.options.front();
    std::pair best_distance(Outcome::kNoFlavor, 0.0);
    for (std::size_t i = 0; i < part.options.size() && part.options.size() > 1; ++i) {
      Tally with_it = so_far;
      with_it.Add(demand, part, part.options[i]);
      const std::pair distance = Distance(with_it, part.options[i], usage);
      if (distance < best_distance) std::tie(best, best_distance) = std::pair(&part.options[i], distance);
    }
    if (best != nullptr && &part != &demand.parts.back()) so_far.Add(demand, part, *best);
    choices.push_back(best);
  }
  return choices;
}

QuotaFit FitWith(const Choices& choices, const Demand& demand, const QuotaUsage& usage) {
  QuotaFit fit{.objections = demand.objections, .uncovered = demand.uncovered};
  fit.flavors.resize(demand.counts.size());
  Tally tally;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == nullptr) {
      fit.outcome = Outcome::kNoFlavor;
      continue;
    }
    tally.Add(demand, demand.parts[i], *choices[i]);
    fit.flavors[demand.parts[i].pod_set].push_back(choices[i]->flavor);
  }
  for (const CellAmount& part : tally.need) {
    const QuotaFit::Shortage weighed = tally.Weigh(*part.cell, usage);
    fit.outcome = std::max(fit.outcome, OutcomeOf(weighed));
    if (OutcomeOf(weighed) != Outcome::kFits) fit.shortages.push_back(weighed);
  }
  std::ranges::sort(fit.shortages, [](const QuotaFit::Shortage& a, const QuotaFit::Shortage& b) {
    return std::tuple(OutcomeOf(b), IsAccelerator(b.of.resource), a.of) <
           std::tuple(OutcomeOf(a), IsAccelerator(a.of.resource), b.of);
  });
  return fit;
}

// Kueue tries again from later flavors, which can leave an earlier one to the pod set that has no other.
std::optional<Choices> ChooseAsKueueRetries(const Demand& demand, const QuotaUsage& usage) {
  FlavorScan scan;
  for (int attempt = 0; attempt < kMostFlavorScans; ++attempt) {
    Assignment assignment = AssignFlavors(demand, demand.min_counts, usage, scan, {});
    if (assignment.mode == Assignment::Mode::kFit) return std::move(assignment.options);
    scan = std::move(assignment.next_scan);
    if (scan.empty()) break;
  }
  return std::nullopt;
}

}  // namespace

QuotaFit FitToQuota(const Demand& demand, const QuotaUsage& usage) {
  QuotaFit fit = FitWith(ChooseNearest(demand, usage), demand, usage);
  const auto has_choice = [](const Demand::Part& part) { return part.options.size() > 1; };
  const bool sets_compete = demand.counts.size() > 1 && std::ranges::any_of(demand.parts, has_choice);
  if (!sets_compete || fit.outcome == Outcome::kFits || fit.outcome == Outcome::kNoFlavor) return fit;
  std::optional<Choices> choices = ChooseAsKueueRetries(demand, usage);
  if (!choices && fit.outcome == Outcome::kNeverFits) choices = ChooseAsKueueRetries(demand, usage.Emptied());
  return choices ? FitWith(*choices, demand, usage) : fit;
}

QuotaFit FitToQuota(const Workload& workload, const QuotaNode& queue, const Snapshot& snapshot) {
  const auto find_flavor = [&](const Text& name) { return snapshot.Find<ResourceFlavor>({}, name); };
  return FitToQuota(
      DemandOf(workload, queue, {find_flavor, FindKueueSettings(snapshot), ReplacedBy(workload, snapshot)}),
      queue.usage());
}

const Workload* ReplacedBy(const Workload& workload, const Snapshot& snapshot) {
  const std::string_view name = NameOfReplacedSlice(workload);
  const Workload* replaced = name.empty() ? nullptr : snapshot.Find<Workload>(workload.ns, name);
  return replaced != nullptr && replaced->holds_quota() ? replaced : nullptr;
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
