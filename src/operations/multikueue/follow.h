#pragma once

#include "cluster/explain.h"
#include "operations/operation.h"

// Taking a question about a manager's run to the worker that has it, or had it.
namespace runlens {

struct RunHolder {
  Services* services = nullptr;
  Arguments arguments;  // They name the run as that cluster knows it.
};

// Who should answer `request`, whose run was found in `services`. That is `services` itself unless it is a manager, and
// one of the other clusters has the copy or has a record of it. Blocks on the network.
Result<RunHolder> FollowToWorker(const Operation& operation, Services& services, const Request& request);

// Has the manager's row of a run show what its copy in `services` failed of, even after Kueue has deleted the copy.
void TellManagerOfFailure(Services& services, const Explained& failure);

}  // namespace runlens
