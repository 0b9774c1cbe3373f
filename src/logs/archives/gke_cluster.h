#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "clients/google/logging_client.h"
#include "logs/archives/archive.h"
#include "logs/stores.h"

namespace runlens {

inline constexpr std::string_view kGkeNodeLabel = "compute.googleapis.com/resource_name";

// A part that is not known is empty.
struct GkeCluster {
  std::string project;
  std::string location;
  std::string name;

  // Empty without a name.
  std::string Describe() const;
  // Those of a Cloud Logging filter that leave out the lines of other clusters.
  std::vector<std::string> Terms() const;
};

GkeCluster GkeClusterOf(const Json& entry);

// Tells which of the clusters that share a project is ours: the one in the settings, or the one that the context
// names, or else the one of a line from one of our nodes. Thread-safe.
class GkeClusterFinder {
 public:
  explicit GkeClusterFinder(const LogStoreOptions& options);

  // While the cluster is not known, this costs a read every few minutes.
  Result<void> Learn(const CloudLoggingClient& client, const ArchiveScan& scan) const;
  GkeCluster Get() const;

 private:
  bool is_live_;
  mutable std::mutex mutex_;
  mutable GkeCluster cluster_;
  mutable std::chrono::steady_clock::time_point next_try_;
};

}  // namespace runlens
