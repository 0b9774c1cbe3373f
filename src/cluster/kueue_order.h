#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "queues/find_queue.h"

namespace runlens {

class KubernetesClient;

// A pending Workload as Kueue's visibility API lists it.
struct KueuePlace {
  Text ns;
  Text name;
  Text local_queue;
  std::int32_t priority = 0;
  Time created_at;
  std::size_t position = 0;  // In the ClusterQueue, from 1.
};

// The first `limit` that wait in `queue`, in Kueue's own order; for 0, as many as Kueue gives. Gives up after a few
// seconds, because an estimate can stand in.
Result<std::vector<KueuePlace>> AskKueueForOrder(const KubernetesClient& client, const QueueName& queue,
                                                 std::size_t limit, const std::stop_token& stop);

}  // namespace runlens
