#pragma once

#include <stop_token>

#include "model/permission.h"

namespace runlens {

class Cluster;

// Whether the API server says that runlens's own user lacks `permission`. False if it cannot be asked, as for a
// recording. Blocks on the network.
bool IsDeniedToOwnUser(const Cluster& cluster, const Permission& permission, const std::stop_token& stop);

}  // namespace runlens
