#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/kueue_config.h"
#include "queues/quota_tree.h"

namespace runlens {

// What a Workload asks of one ClusterQueue, whatever is free there.
struct Demand {
  // A flavor that suits the pods.
  struct Option {
    Text flavor;
    std::size_t position = 0;             // In its resource group.
    std::vector<const QuotaCell*> cells;  // For each of the part's requests.
  };

  struct Request {
    Text resource;
    Amount total = 0;  // For all the pods of the set.
    Amount held = 0;   // By the slice of an elastic job that it replaces.
  };

  // What one pod set asks of one resource group.
  struct Part {
    std::size_t pod_set = 0;
    std::size_t flavors_in_group = 0;
    std::vector<Request> requests;
    std::vector<Option> options;
  };

  const QuotaNode* queue = nullptr;
  std::vector<Part> parts;
  std::vector<std::int32_t> counts;      // By pod set: those that have not finished.
  std::vector<std::int32_t> min_counts;  // The fewest that would do.
  std::vector<std::string> objections;   // Why each flavor that was passed over does not suit the pods.
  std::vector<Text> uncovered;           // Requested, but in none of the queue's resource groups. GPUs first.

  // What `count` pods of the part's set add to the usage.
  Amount AmountOf(const Part& part, const Request& request, std::int32_t count) const;
};

// What a demand depends on beside the Workload and its queue.
struct DemandContext {
  // Gives null for a flavor that is not known, which then suits every pod.
  std::function<const ResourceFlavor*(const Text& name)> find_flavor;
  const KueueSettings* settings = nullptr;  // Null if they are not known.
  const Workload* replaced = nullptr;       // See ReplacedBy.
};

Demand DemandOf(const Workload& workload, const QuotaNode& queue, const DemandContext& context);

// The fewest pods of `set` that Kueue would admit now.
std::int32_t PodsToAdmit(const Workload& workload, const PodSet& set);

}  // namespace runlens
