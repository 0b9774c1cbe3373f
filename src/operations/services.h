#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "operations/change_feed.h"
#include "operations/cluster.h"
#include "operations/diagnoses.h"
#include "operations/gate.h"
#include "operations/node_failures.h"
#include "operations/past/history_access.h"

namespace runlens {

class LogStore;
class KubernetesClient;
class NomadClient;

// All that operations answer from. Thread-safe once it is wired.
struct Services {
  Services(std::vector<std::unique_ptr<Source>> sources, Scope home) : cluster(std::move(sources), std::move(home)) {}

  std::shared_ptr<KubernetesClient> kubernetes;  // Null unless a live cluster is among the sources.
  std::shared_ptr<const NomadClient> nomad;      // The same for Nomad.
  Cluster cluster;
  Gate gate{cluster};
  ChangeFeed changes;
  Diagnoses diagnoses;
  ExitBlames exit_blames;
  HistoryAccess history;
  std::shared_ptr<const LogStore> logs;  // Never null.
  std::shared_ptr<const LogStore> nomad_logs;

  const std::shared_ptr<const LogStore>& LogsOf(System system) const {
    return system == System::kNomad ? nomad_logs : logs;
  }
};

}  // namespace runlens
