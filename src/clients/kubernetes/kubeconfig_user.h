#pragma once

#include "base/result.h"
#include "clients/kubernetes/access.h"
#include "clients/kubernetes/client.h"
#include "clients/kubernetes/kubeconfig_files.h"

namespace runlens {

// The bytes of the base64 field "<key>-data", or the path under `key`. Giving both is an error.
Result<Secret> PemField(const KubeconfigEntry& entry, std::string_view key);

// The credentials of a kubeconfig's `user`. A plugin that asks for it is told `cluster_json`.
Result<ClusterUser> ParseUser(const KubeconfigEntry& user, const std::string& cluster_json);

// The Impersonate-* headers. The flags win over the fields of `user`.
Result<Fields> ParseImpersonation(const KubeconfigEntry& user, const KubernetesOptions& flags);

}  // namespace runlens
