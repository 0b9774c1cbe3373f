#pragma once

#include "model/kueue_config.h"
#include "model/queue.h"
#include "model/workload.h"

// The measure by which admission fair sharing orders LocalQueues.
namespace runlens {

// Kueue reports it only while admission fair sharing is on.
inline bool ReportsUsage(const LocalQueue* queue) {
  return queue != nullptr && (IsSet(queue->consumed_at) || !queue->consumed.empty());
}

// One number for amounts in whole units. A resource without a weight counts once.
double WeighUsage(const SmallMap<double>& amounts, const SmallMap<double>& weights);
double WeighUsage(const Text& resource, Amount amount, const SmallMap<double>& weights);

// The share by which usage moves toward the present use in `elapsed`.
double DecayIn(Duration elapsed, const KueueSettings& settings);
// The share of its requests that an admission adds at once: as much as a whole sample would.
double EntryShare(const KueueSettings& settings);
// What its admissions since the queue's last sample have added. Kueue has that in memory only.
double UnsampledUsage(const Workload& workload, const LocalQueue& queue, const KueueSettings& settings);

// A LocalQueue of no weight comes after all others.
double FairUsage(double weighed, double queue_weight);

}  // namespace runlens
