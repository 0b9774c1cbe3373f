#pragma once

#include <memory>

#include "logs/containers/container_logs.h"

namespace runlens {

// Gives what the containers have printed, merged, and then what they print: also after a restart, in a new pod, and
// across a broken connection. Each running container takes a thread.
std::unique_ptr<LogReader> FollowContainerLogs(const ContainerLogs& logs, LogQuery query, FollowSource follow);

}  // namespace runlens
