#pragma once

#include <cstddef>
#include <string_view>

#include "logs/containers/container_logs.h"

namespace runlens {

// LogStore::Page, for logs that can only be read forwards.
Result<LogPage> PageContainerLogs(const ContainerLogs& logs, const LogQuery& query, std::size_t limit,
                                  std::string_view position);

}  // namespace runlens
