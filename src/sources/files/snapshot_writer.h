#pragma once

#include <cstddef>
#include <string>

#include "base/result.h"
#include "sources/files/recording.h"

namespace runlens {

// Whether a snapshot may be written to `folder`: it is new, empty or an earlier snapshot.
Result<void> CheckSnapshotFolder(const std::string& folder);

// Writes cluster.json and snapshot.json from a recording that has its objects' JSON, after that check.
// Returns the number of objects written.
Result<std::size_t> WriteSnapshot(const std::string& folder, const Recording& recording);

}  // namespace runlens
