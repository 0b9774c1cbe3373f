#pragma once

#include <stop_token>
#include <vector>
#include "clients/kubernetes/client.h"
#include "model/lookup.h"

namespace runlens {

// Asks the API server with lists of one namespace, so it takes no other verb than the inventory does.
// A kind that is not installed gives nothing.
Result<std::vector<LookedUp>> LookUpInCluster(const KubernetesClient& client, const Lookup& lookup,
                                              const std::stop_token& stop);

}  // namespace runlens
