#pragma once

#include <memory>

#include "clients/nomad/client.h"
#include "sources/common/source.h"

namespace runlens {

// Jobs as owners, allocations as pods, and nodes. It follows the event stream, or blocking queries where that is
// denied.
std::unique_ptr<Source> MakeNomadSource(NomadClientPtr client);

}  // namespace runlens
