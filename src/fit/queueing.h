#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "fit/assessment.h"
#include "fit/destination.h"
#include "model/run_manifest.h"

namespace runlens {

// How Kueue would take a manifest.
struct Queueing {
  Text local_queue;  // Empty if it bypasses Kueue.
  Text priority_class;
  std::int32_t priority = 0;
  std::optional<Obstacle> obstacle;  // It gets no Workload, and no pods either.
  std::vector<Caveat> caveats;
  std::vector<Evidence> evidence;
};

struct Queueings {
  std::vector<Queueing> ways;  // Each that could not be ruled out, the likeliest first.
  Phrase doubt;                // Why there are several.
};

Queueings FindQueueings(const RunManifest& manifest, const Destination& destination);

}  // namespace runlens
