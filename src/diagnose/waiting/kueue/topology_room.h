#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "inventory/nodes/node_index.h"

namespace runlens {

// How many pods each domain at one level of a topology has room for. Remembers what it has worked out, and so must
// not outlive its snapshot.
class TopologyRoom {
 public:
  // A domain is the nodes that share the values of `labels`. With none, all nodes are one domain.
  TopologyRoom(std::vector<Text> labels, const Snapshot& snapshot);

  // The room in the best domain, but no more than `wanted`.
  std::int64_t Most(const PodSpec& spec, std::int64_t wanted);
  // The room and the name of each domain that has a node which admits the pod, roomiest first.
  std::vector<std::pair<std::int64_t, std::string>> ByDomain(const PodSpec& spec);

 private:
  static constexpr std::size_t kUnknown = SIZE_MAX;

  std::size_t DomainOf(std::size_t node);

  std::vector<Text> labels_;
  const NodeIndex* index_;
  NodeSet labelled_;
  std::vector<std::size_t> domains_;            // By node.
  std::map<std::string, std::size_t> numbers_;  // Of the domains, by name.
  // By the nodes that have room for one pod, for two, and so on. Requests that differ mostly agree on those.
  std::map<std::vector<NodeSet>, std::int64_t> answers_;
};

}  // namespace runlens
