#pragma once

#include <cstdint>
#include <string_view>

namespace runlens {

class Cluster;

enum class ClusterState : std::uint8_t {
  kOk,
  kStale,  // Its rows are as they were when touch with it was lost.
  kLoading,
  kUnavailable,
  kForbidden,
  kDuplicate,  // Another context of the same cluster answers for it.
};

std::string_view ClusterStateName(ClusterState state);

// By what has been read of it so far. Takes a snapshot.
ClusterState StateOf(const Cluster& cluster);

}  // namespace runlens
