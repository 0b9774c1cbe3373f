#include "background/object_series.h"

#include <algorithm>
#include <set>

#include "base/text/utf8.h"
#include "metrics/curator.h"
#include "model/queue.h"

namespace runlens {
namespace {

// Plays the part of Kueue's exporter, so that names and tags come out as those of a scrape.
class Gauges {
 public:
  Gauges(const Curation& curation, const ScrapeRound& scraped) : curator_(curation, {}) {
    for (const ScrapeOutcome& outcome : scraped) {
      if (!outcome.scrape) continue;
      for (const MetricFamily& family : (*outcome.scrape)->families) scraped_.insert(family.metric->source);
    }
  }

  void Add(std::string_view source, std::vector<SampleLabel> labels, double value) {
    if (scraped_.contains(source)) return;
    std::vector<std::string> values(labels.size());
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i].value = values[i] = ValidUtf8(labels[i].value);
    // It refuses only a flavor that a queue lists twice, of which the first then stands.
    static_cast<void>(curator_.Add({.family = source, .type = MetricType::kGauge, .labels = labels, .value = value}));
  }

  void AddAmount(std::string_view source, std::vector<SampleLabel> labels, const Text& flavor, const Text& resource,
                 std::optional<Amount> amount) {
    labels.insert(labels.end(), {{"flavor", flavor}, {"resource", resource}});
    if (amount) Add(source, std::move(labels), static_cast<double>(*amount) / (resource == "cpu" ? 1000 : 1));
  }

  std::vector<MetricFamily> Finish() { return curator_.Finish().families; }

 private:
  Curator curator_;
  std::set<std::string_view> scraped_;
};

Amount AmountIn(const std::vector<FlavorUsage>& usages, const Text& flavor, const Text& resource) {
  const auto found = std::ranges::find(usages, flavor, &FlavorUsage::flavor);
  return found == usages.end() ? 0 : found->total.Get(resource);
}

void AddQuotas(const ClusterQueue& queue, const FlavorQuota& of, Gauges& gauges) {
  for (const ResourceQuota& quota : of.resources) {
    const auto add = [&](std::string_view source, std::optional<Amount> amount) {
      gauges.AddAmount(source, {{"cluster_queue", queue.name}, {"cohort", queue.cohort}}, of.flavor, quota.resource,
                       amount);
    };
    add("kueue_cluster_queue_nominal_quota", quota.nominal);
    add("kueue_cluster_queue_borrowing_limit", quota.borrowing_limit);
    add("kueue_cluster_queue_lending_limit", quota.lending_limit);
    add("kueue_cluster_queue_resource_reservation", AmountIn(queue.state.reservation, of.flavor, quota.resource));
    add("kueue_cluster_queue_resource_usage", AmountIn(queue.state.usage, of.flavor, quota.resource));
  }
}

void AddClusterQueue(const ClusterQueue& queue, Gauges& gauges) {
  for (const ResourceGroup& group : queue.resource_groups) {
    for (const FlavorQuota& flavor : group.flavors) AddQuotas(queue, flavor, gauges);
  }
  const SampleLabel name{"cluster_queue", queue.name};
  gauges.Add("kueue_admitted_active_workloads", {name}, queue.state.admitted);
  gauges.Add("kueue_reserving_active_workloads", {name}, queue.state.reserving);
  std::string_view status = queue.TrueCondition("Active") == nullptr ? "pending" : "active";
  if (queue.is_deleting()) status = "terminating";
  for (const std::string_view each : {"active", "pending", "terminating"}) {
    gauges.Add("kueue_cluster_queue_status", {name, {"status", each}}, each == status ? 1 : 0);
  }
}

void AddLocalQueue(const LocalQueue& queue, Gauges& gauges) {
  const auto add = [&](std::string_view source, const std::vector<FlavorUsage>& usages) {
    for (const FlavorUsage& usage : usages) {
      for (const auto& [resource, amount] : usage.total) {
        gauges.AddAmount(source, {{"name", queue.name}, {"namespace", queue.ns}}, usage.flavor, resource, amount);
      }
    }
  };
  add("kueue_local_queue_resource_reservation", queue.state.reservation);
  add("kueue_local_queue_resource_usage", queue.state.usage);
}

}  // namespace

bool IsCurrent(const Snapshot& snapshot, Kind kind) {
  bool was_listed = false;
  for (const Coverage& coverage : snapshot.coverage()) {
    if (coverage.collection.kind != kind || coverage.collection.system != System::kKubernetes) continue;
    if (coverage.state == Coverage::State::kStale) return false;
    was_listed |= coverage.state != Coverage::State::kUnread;
  }
  return was_listed;
}

std::vector<MetricFamily> QueueSeries(const Snapshot& snapshot, const Curation& curation, const ScrapeRound& scraped) {
  Gauges gauges(curation, scraped);
  if (IsCurrent(snapshot, Kind::kClusterQueue)) {
    for (const ClusterQueue* queue : snapshot.All<ClusterQueue>()) AddClusterQueue(*queue, gauges);
  }
  if (IsCurrent(snapshot, Kind::kLocalQueue)) {
    for (const LocalQueue* queue : snapshot.All<LocalQueue>()) AddLocalQueue(*queue, gauges);
  }
  return gauges.Finish();
}

}  // namespace runlens
