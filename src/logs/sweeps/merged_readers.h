#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "logs/store.h"

namespace runlens {

struct ClusterReader {
  std::string cluster;
  std::unique_ptr<LogReader> reader;
};

// The lines of a sweep that is in several clusters: in time order, or as they come if it `follows`. A reader that fails
// becomes a problem, and the others go on. If all fail, so does this one. Unless it follows, only the last `tail`
// lines of all are given.
std::unique_ptr<LogReader> MergeReaders(std::vector<ClusterReader> readers, bool follows,
                                        std::optional<std::size_t> tail);

}  // namespace runlens
