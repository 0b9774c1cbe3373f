#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/result.h"
#include "base/shared_fetch.h"
#include "clients/kubernetes/client.h"
#include "sources/decode/resource_types.h"

namespace runlens {

// Which versions a server has of the groups that runlens reads.
class ServedVersions {
 public:
  // What Fetch asks first.
  static ApiRequest Request(const ServedVersions& known, const std::stop_token& stop);
  // The server sends nothing again if `known`, which may be empty, is still right.
  static Result<ServedVersions> Fetch(const KubernetesClient& client, const ServedVersions& known,
                                      const std::stop_token& stop);

  // Reads what Write wrote.
  static ServedVersions Read(const Json& written);
  void Write(JsonWriter& json) const;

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
  std::string etag_;  // Empty unless one reply told all of them.
};

// Shares one answer of the server between all collections. Thread-safe.
class Discovery {
 public:
  // `client` must outlive it.
  explicit Discovery(const KubernetesClient& client) : client_(&client) {}

  // Takes an earlier command's answer. It is not trusted until the server confirms it.
  void Remember(ServedVersions earlier);
  // The last answer or the remembered one, for a guess. Never null.
  std::shared_ptr<const ServedVersions> Latest() const;

  // As ServedVersions::Of, from an answer no older than `max_age`, or a failure no older than `max_failure_age`.
  Result<std::vector<std::string_view>> VersionsOf(const ResourceType& type, Duration max_age, Duration max_failure_age,
                                                   const std::stop_token& stop);

 private:
  Result<std::shared_ptr<const ServedVersions>> Fetch(const std::stop_token& stop);

  const KubernetesClient* client_;
  SharedFetch<std::shared_ptr<const ServedVersions>> served_;
  mutable std::mutex mutex_;
  std::shared_ptr<const ServedVersions> remembered_ = std::make_shared<const ServedVersions>();
  std::shared_ptr<const ServedVersions> fetched_;
};

}  // namespace runlens
