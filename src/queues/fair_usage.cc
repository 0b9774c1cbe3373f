#include "queues/fair_usage.h"

#include <cmath>
#include <limits>

namespace runlens {
namespace {

double WeightOf(const Text& resource, const SmallMap<double>& weights) {
  const double* weight = weights.Find(resource);
  return weight == nullptr ? 1 : *weight;
}

}  // namespace

double WeighUsage(const SmallMap<double>& amounts, const SmallMap<double>& weights) {
  double sum = 0;
  for (const auto& [resource, amount] : amounts) sum += amount * WeightOf(resource, weights);
  return sum;
}

double WeighUsage(const Text& resource, Amount amount, const SmallMap<double>& weights) {
  return static_cast<double>(amount) / (resource == "cpu" ? 1000 : 1) * WeightOf(resource, weights);
}

double DecayIn(Duration elapsed, const KueueSettings& settings) {
  if (settings.usage_half_life <= Duration::zero()) return 0;
  return 1 - std::pow(0.5, std::chrono::duration<double>(elapsed) / settings.usage_half_life);
}

double EntryShare(const KueueSettings& settings) { return DecayIn(settings.usage_sampling_interval, settings); }

double UnsampledUsage(const Workload& workload, const LocalQueue& queue, const KueueSettings& settings) {
  if (!IsSet(queue.consumed_at)) return 0;
  const Condition* reserved = workload.TrueCondition("QuotaReserved");
  double admissions = reserved != nullptr && reserved->changed_at > queue.consumed_at ? 1 : 0;
  // Each eviction ended an earlier one, whose time is not kept.
  if (workload.created_at > queue.consumed_at) {
    for (const EvictionCount& evictions : workload.evictions) admissions += evictions.count;
  }
  if (admissions <= 0) return 0;
  Resources total;
  for (const PodSetAssignment& assignment : workload.assignments) AddResources(total, assignment.usage);
  if (total.empty()) {
    for (const PodSetRequests& requests : workload.requests) AddResources(total, requests.total);
  }
  double each = 0;
  for (const auto& [resource, amount] : total) each += WeighUsage(resource, amount, settings.usage_weights);
  return admissions * each * EntryShare(settings);
}

double FairUsage(double weighed, double queue_weight) {
  return queue_weight > 0 ? weighed / queue_weight : std::numeric_limits<double>::infinity();
}

}  // namespace runlens
