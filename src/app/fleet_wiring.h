#pragma once

#include <memory>

#include "cli/command.h"
#include "operations/fleet/fleet.h"

namespace runlens {

// A cluster for each context that `settings` name, or else the one of their sources. Contacts nothing.
Result<std::shared_ptr<Fleet>> WireFleet(const Command& command, const Arguments& settings);

// The settings that `services` of that fleet were wired with.
Result<Arguments> SettingsOfCluster(const Arguments& settings, const Services& services);

}  // namespace runlens
