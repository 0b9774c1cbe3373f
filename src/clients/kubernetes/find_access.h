#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "clients/kubernetes/access.h"
#include "clients/kubernetes/client.h"

namespace runlens {

// Chooses the cluster and the user as kubectl does: from the kubeconfig, or else from the pod that runlens runs in.
// Nothing if there is neither.
Result<std::optional<ClusterAccess>> FindAccess(
    const KubernetesOptions& options,
    const std::string& service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount");

}  // namespace runlens
