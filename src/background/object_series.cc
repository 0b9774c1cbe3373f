#include "background/object_series.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/utf8.h"
#include "metrics/curator.h"
#include "model/queue.h"

namespace runlens {
namespace {

constexpr std::string_view kTopologyResource = "nvidia.com/gpu";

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

bool IsInTopology(const Node& node, const ResourceFlavor& flavor, const Topology& topology) {
  const auto has_label = [&](const Labels::Entry& label) {
    return node.labels.Has(label.first) && node.labels.Get(label.first) == label.second;
  };
  return node.system == System::kKubernetes && std::ranges::all_of(flavor.node_labels, has_label) &&
         std::ranges::all_of(topology.levels, [&](const Text& level) { return node.labels.Has(level); });
}

TopologyLevel CountDomains(const Snapshot& snapshot, std::span<const Node* const> nodes, std::span<const Text> levels) {
  std::map<std::vector<Text>, GpuCount> domains;
  for (const Node* node : nodes) {
    std::vector<Text> path;
    for (const Text& level : levels) path.push_back(node->labels.Get(level));
    GpuCount& gpus = domains[path];
    gpus.capacity = SaturatingAdd(gpus.capacity, node->allocatable.Get(kTopologyResource));
    gpus.used = SaturatingAdd(gpus.used, snapshot.RequestedOn(*node).Get(kTopologyResource));
  }
  TopologyLevel level{.node_label = levels.back()};
  for (const auto& [path, gpus] : domains) {
    if (gpus.capacity > 0) ++level.domains.at((gpus.used > 0 ? 1 : 0) + (gpus.used >= gpus.capacity ? 1 : 0));
  }
  return level;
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

std::vector<TopologyLevel> TopologyLevels(const Snapshot& snapshot) {
  std::vector<TopologyLevel> levels;
  if (!snapshot.IsComplete(Kind::kNode) || !snapshot.IsComplete(Kind::kPod)) return levels;
  for (const ResourceFlavor* flavor : snapshot.All<ResourceFlavor>()) {
    const auto* topology = snapshot.Find<Topology>({}, flavor->topology);
    if (topology == nullptr) continue;
    std::vector<const Node*> nodes = snapshot.All<Node>();
    std::erase_if(nodes, [&](const Node* node) { return !IsInTopology(*node, *flavor, *topology); });
    for (std::size_t depth = 1; depth <= topology->levels.size(); ++depth) {
      levels.push_back(CountDomains(snapshot, nodes, std::span(topology->levels).first(depth)));
      levels.back().flavor = flavor->name;
    }
  }
  return levels;
}

}  // namespace runlens
