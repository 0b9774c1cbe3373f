#pragma once

#include <vector>

#include "inventory/snapshot.h"
#include "metrics/scraper.h"

// Kueue's series that can be worked out from its objects.
namespace runlens {

// Whether some Kubernetes objects of `kind` were listed, and none of those lists has gone stale.
bool IsCurrent(const Snapshot& snapshot, Kind kind);

// Quota, usage and the state of queues under their curated names, but for the metrics that `scraped` has.
std::vector<MetricFamily> QueueSeries(const Snapshot& snapshot, const Curation& curation, const ScrapeRound& scraped);

}  // namespace runlens
