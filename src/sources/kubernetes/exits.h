#pragma once

#include <stop_token>
#include <string_view>

#include "clients/kubernetes/client.h"
#include "model/pod.h"

namespace runlens {

// Whether a container that its pod's status shows as running has in truth exited. The kubelet takes a second or two
// to report an exit, but ends a followed log at once. Takes most of a second; false if the log cannot be read.
bool HasAlreadyExited(const KubernetesClient& client, const Pod& pod, std::string_view container,
                      const std::stop_token& stop);

}  // namespace runlens
