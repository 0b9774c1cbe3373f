#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include "auth/caller.h"

namespace runlens {

// What a reply is about. With any but the first, the handler must show only what the caller may see: it
// narrows its snapshots to that.
enum class Shows : std::uint8_t {
  kEverything,   // So an operation that says nothing is only for those who have every right, cluster-wide.
  kRuns,         // Needs a namespace. It grants no logs.
  kRunsAndLogs,  // The same, with the logs that the caller may read.
  kNodes,        // Needs the nodes.
  kQueues,       // Needs a namespace, or the ClusterQueues.
};

// What a caller wants to see.
struct Access {
  Caller caller;
  Shows shows = Shows::kEverything;
  std::string ns;                    // That the question is about. Empty for any.
  std::string ns_of_run;             // That the name of a run gives.
  bool wants_logs_anywhere = false;  // As for a run's client, which can be in any namespace.
  std::stop_token stop;
};

}  // namespace runlens
