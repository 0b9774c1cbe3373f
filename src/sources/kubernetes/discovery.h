#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/result.h"
#include "base/shared_fetch.h"
#include "clients/kubernetes/client.h"
#include "sources/decode/resource_types.h"

namespace runlens {

// Which versions a server has of the groups that runlens reads.
class ServedVersions {
 public:
  static Result<ServedVersions> Fetch(const KubernetesClient& client, const std::stop_token& stop);

  // Those that runlens can read, the preferred one first. Empty if `type` is not installed, and an error where
  // that cannot be told or it has only versions that runlens does not know.
  Result<std::vector<std::string_view>> Of(const ResourceType& type) const;

 private:
  struct GroupVersion {
    std::string group;
    std::string version;
    Result<std::set<std::string>> plurals;
  };

  void AddAggregated(const Json& groups);
  void AddLegacy(const Json& groups, const KubernetesClient& client, const std::stop_token& stop);

  std::vector<GroupVersion> group_versions_;
};

// Shares one answer of the server between all collections. Thread-safe.
class Discovery {
 public:
  // `client` must outlive it.
  explicit Discovery(const KubernetesClient& client) : client_(&client) {}

  // As ServedVersions::Of, from an answer no older than `max_age`, or a failure no older than `max_failure_age`.
  Result<std::vector<std::string_view>> VersionsOf(const ResourceType& type, Duration max_age, Duration max_failure_age,
                                                   const std::stop_token& stop);

 private:
  const KubernetesClient* client_;
  SharedFetch<std::shared_ptr<const ServedVersions>> served_;
};

}  // namespace runlens
