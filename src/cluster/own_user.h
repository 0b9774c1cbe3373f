#pragma once

#include <stop_token>
#include <string>

#include "base/result.h"

namespace runlens {

class Cluster;

// The user that Kubernetes takes this process for, as `kubectl auth whoami` prints it. Without a live cluster, $USER.
Result<std::string> OwnUserName(const Cluster& cluster, const std::stop_token& stop);

}  // namespace runlens
