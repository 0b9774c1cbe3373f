#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "history/store/marks.h"

// What a live cluster is asked so that its past can be told from another's. Each request gives up after a few seconds.
namespace runlens {

class Cluster;

// One request, which needs no right. It can give no mark.
Result<Marks> ReadQuickMarks(const Cluster& cluster, System system, const std::stop_token& stop);
// Those, and what this user's rights add. Fails if the cluster is out of reach.
Result<Marks> ReadMarks(const Cluster& cluster, System system, const std::stop_token& stop);

struct NamespaceIdentity {
  std::string uid;
  Time created_at;
};

// From the API server. Nothing if there is none of that name.
Result<std::optional<NamespaceIdentity>> AskForNamespace(const Cluster& cluster, std::string_view name,
                                                         const std::stop_token& stop);
// Whether the API server still has an event about the object with that UID.
Result<bool> HasEventOf(const Cluster& cluster, std::string_view ns, std::string_view uid, const std::stop_token& stop);

}  // namespace runlens
