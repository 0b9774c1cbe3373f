#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cluster/cluster.h"
#include "notify/ledger.h"
#include "notify/sighting.h"
#include "notify/sink.h"
#include "rights/known_namespaces.h"

namespace runlens {

// Decides which sinks get an event, and puts it into words that their readers may see. Not thread-safe.
class Composer {
 public:
  // `cluster_name` is empty unless there are several. `cluster` and `sinks` must outlive it.
  Composer(Cluster& cluster, std::span<const Sink> sinks, std::string cluster_name, std::string dashboard_url)
      : cluster_(&cluster),
        sinks_(sinks),
        cluster_name_(std::move(cluster_name)),
        dashboard_url_(std::move(dashboard_url)),
        namespaces_(cluster) {}

  // Those of its namespace, or if it has none, those of no namespace.
  std::vector<const Sink*> SinksFor(const Run& run) const;
  // The same for each of those. Takes snapshots.
  Notification Compose(const Sighting& sighting);

 private:
  bool IsRouted(std::string_view ns) const;
  Visibility VisibilityOfReaders(const Run& run);

  Cluster* cluster_;
  std::span<const Sink> sinks_;
  std::string cluster_name_;
  std::string dashboard_url_;
  KnownNamespaces namespaces_;
};

}  // namespace runlens
