#pragma once

#include <memory>

#include "cli/command.h"
#include "notify/notifier.h"

namespace runlens {

// The notifier of one cluster, which has yet to be started. Null without --notify. Contacts nothing.
Result<std::unique_ptr<Notifier>> WireNotifier(const Arguments& settings, Services& services);

}  // namespace runlens
