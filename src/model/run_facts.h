#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "model/openrl.h"
#include "model/run.h"

namespace runlens {

// GPUs that other runs can hold too, by a name that is the same in each.
struct SharedGpus {
  std::string name;
  Amount count = 0;
};

// What a run's row has beside its names and its verdict. It holds no object, so history can keep it.
struct RunFacts {
  std::string title;
  Amount gpus_requested = 0;
  Amount gpus_held = 0;
  std::int64_t pods_wanted = 0;
  std::int64_t pods_running = 0;
  std::int64_t pods_total = 0;
  std::int64_t restarts = 0;
  std::vector<Text> workloads;  // Kueue's.

  // The rest is for OpenRL.
  std::vector<Text> workers;
  std::vector<SharedGpus> shared_gpus;
  Text runtime;
  bool shares_runtime = false;
  std::optional<OpenRlSettings> openrl;
  // A record's times keep their fractions, in Unix seconds.
  std::optional<double> exact_created_at;
  std::optional<double> exact_completed_at;
};

// All but `shared_gpus`, which takes the claims.
RunFacts FactsOf(const Run& run);

}  // namespace runlens
