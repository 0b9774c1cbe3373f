#pragma once

#include <memory>

#include "cli/remote.h"
#include "operations/operation.h"

namespace runlens {

// The server of --remote, with the token and the authority that the settings name.
Result<std::unique_ptr<Remote>> WireRemote(const Arguments& settings);

}  // namespace runlens
