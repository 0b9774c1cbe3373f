#pragma once

#include <stop_token>

#include "clients/kubernetes/client.h"
#include "model/owner.h"
#include "model/revision.h"

namespace runlens {

// The revisions and the update strategy of one Deployment, StatefulSet or DaemonSet, from a consistent read.
// Only a rollout needs them, so they are not among the kinds that a source lists.
Result<RevisionHistory> ReadRevisions(const KubernetesClient& client, const Owner& owner, const std::stop_token& stop);

}  // namespace runlens
