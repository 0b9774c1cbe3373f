#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "logs/store.h"

namespace runlens {

struct SavedLogs {
  std::size_t files = 0;
  std::vector<std::string> problems;  // Logs that could not be read, or were cut.
  std::size_t failed_reads = 0;       // Of logs that are neither forbidden nor gone.
};

// Writes the logs of `pods` below `folder`, where the folder store finds them, with secrets masked.
// Fails only if a file cannot be written.
Result<SavedLogs> SaveLogs(const LogStore& store, const std::vector<PodPtr>& pods, const std::string& folder);

}  // namespace runlens
