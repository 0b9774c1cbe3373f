#pragma once

#include "operations/operation.h"
#include "server/server.h"

namespace runlens {

// Where the server listens, whom it answers, and within which limits.
Result<ServerOptions> WireServer(const Arguments& settings, const Fleet& fleet);

}  // namespace runlens
