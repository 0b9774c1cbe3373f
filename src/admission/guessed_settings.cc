#include "admission/guessed_settings.h"

#include <algorithm>

#include "base/text/strings.h"
#include "queues/charged_requests.h"
#include "queues/fair_usage.h"
#include "queues/kueue_settings.h"
#include "queues/refusal.h"

namespace runlens {
namespace {

// A resource that an admitted pod set asks for and is not charged is one that Kueue is set to leave out. If it is
// charged something of another name that it did not ask for, Kueue transforms resources, by factors that are not known.
void GuessResourceSettings(const Resources& asked, const Resources& charged, KueueSettings& settings) {
  const auto is_generated = [&](const Resources::Entry& e) { return Contains(e.first, "/") && !asked.Has(e.first); };
  const bool is_transformed = std::ranges::any_of(charged, is_generated);
  for (const auto& [resource, amount] : asked) {
    const bool is_left_out = amount > 0 && !charged.Has(resource);
    if (is_left_out && !IsExcluded(resource, settings)) settings.excluded_resource_prefixes.push_back(resource);
    const bool may_be_input = is_transformed && (is_left_out || Contains(resource, "/"));
    if (may_be_input && std::ranges::count(settings.transformations, resource, &ResourceTransformation::input) == 0)
      settings.transformations.push_back({.input = resource});
  }
}

}  // namespace

KueueSettings GuessSettings(const QueueSystem& system) {
  KueueSettings settings = UsualKueueSettings();
  for (const Workload* workload : system.workloads) {
    for (const PodSetAssignment& assignment : workload->assignments) {
      const auto set = std::ranges::find(workload->pod_sets, assignment.name, &PodSet::name);
      if (set != workload->pod_sets.end() && !assignment.usage.empty())
        GuessResourceSettings(set->spec->requests, assignment.usage, settings);
    }
  }
  settings.blocks_until_pods_ready = std::ranges::any_of(system.workloads, [](const Workload* workload) {
    return workload->assignments.empty() && RefusalOf(*workload) == Refusal::kPodsNotReady;
  });
  settings.fair_sharing = std::ranges::any_of(system.cluster_queues, &ClusterQueue::reports_fair_share);
  settings.admission_fair_sharing = std::ranges::any_of(system.local_queues, ReportsUsage);
  return settings;
}

}  // namespace runlens
