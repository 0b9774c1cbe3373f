#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "inventory/snapshot.h"
#include "metrics/scraper.h"

// Kueue's series that can be worked out from its objects.
namespace runlens {

// Whether some Kubernetes objects of `kind` were listed, and none of those lists has gone stale.
bool IsCurrent(const Snapshot& snapshot, Kind kind);

// Quota, usage and the state of queues under their curated names, but for the metrics that `scraped` has.
std::vector<MetricFamily> QueueSeries(const Snapshot& snapshot, const Curation& curation, const ScrapeRound& scraped);

// The domains of one level of a flavor's topology.
struct TopologyLevel {
  static constexpr std::array<std::string_view, 3> kStates = {"available", "partially_used", "fully_used"};

  Text flavor;
  Text node_label;
  std::array<std::int64_t, kStates.size()> domains{};

  std::string_view short_label() const { return node_label.view().substr(node_label.view().rfind('/') + 1); }
};

// Nothing unless all nodes and pods are known: an unseen pod would make its domain look available.
std::vector<TopologyLevel> TopologyLevels(const Snapshot& snapshot);

}  // namespace runlens
