#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "logs/store.h"
#include "operations/operation.h"

namespace runlens {

// Puts a question to the logs route of a server.
using AskForLogs = std::function<Result<Reply>(const Arguments&)>;

// The lines of a `stream` or `follow` reply. When a followed one breaks, it asks again and leaves out what it has
// given.
Result<std::unique_ptr<LogReader>> ReadRemoteLogs(AskForLogs ask, Arguments arguments, std::stop_token stop);

}  // namespace runlens
