#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "inventory/snapshot.h"

namespace runlens {

// Tells a follower of the inventory which runs have changed since it last asked. Not thread-safe.
class RunCursor {
 public:
  struct Changes {
    std::vector<std::string> ids;  // Of the runs that changed or went, each once.
    // The first time, and after too many changes, `ids` are those of all present runs instead, the newest first. The
    // follower then has to check for itself which of the runs that it knows have gone.
    bool is_whole = false;
  };

  Changes Advance(const Snapshot& snapshot);
  // Of the snapshot that it was last given.
  std::uint64_t version() const { return version_; }

 private:
  std::uint64_t version_ = 0;
};

}  // namespace runlens
