#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "auth/authority.h"

// Rights on a server of several clusters. A token goes to one cluster only, which says who holds it. Each cluster's
// own RBAC then decides what that caller may see there.
namespace runlens {

class KubernetesClient;

// Names the cluster that a request's token is meant for, escaped as in a URL.
inline constexpr std::string_view kTokenClusterHeader = "Runlens-Token-Cluster";

struct GuardedCluster {
  std::string name;
  std::shared_ptr<const KubernetesClient> client;  // Null if its context cannot be used.
  std::function<bool()> is_in_touch;               // While it is not, no request waits for it.
  std::vector<std::string> other_names;            // Of its contexts that the server does not read.
};

struct FleetAuthorities {
  // Says who a caller is, and decides as the first cluster does.
  std::shared_ptr<Authority> front;
  std::map<std::string, std::shared_ptr<Authority>> by_cluster;
};

// The first of `clusters` must have a client.
FleetAuthorities MakeFleetAuthorities(std::vector<GuardedCluster> clusters);

// Who `caller` is to the RBAC of `cluster`. People whom the `first` cluster knows keep their names and groups
// everywhere. Any other name can be somebody else's in another cluster, so there it starts with "runlens:CLUSTER:".
Caller CallerIn(std::string_view cluster, std::string_view first, const Caller& caller);

// The id of the key that signed a service account's token, by the token's own word. Empty for any other token.
std::string SigningKeyOf(std::string_view token);

}  // namespace runlens
