#pragma once

#include <span>

#include <functional>
#include <set>
#include <string>
#include "cluster/cluster.h"
#include "inventory/find_run.h"

// Fetches what a question about runs needs, and no more: first their namespace, and the rest of the cluster
// only if one of them waits on it. A server has it all already.
namespace runlens {

// One of these is enough to say something about runs.
inline constexpr Kind kKindsThatMakeRuns[] = {Kind::kPod, Kind::kOwner, Kind::kWorkload};

// Those whose queues are in the same cohorts as the queues of `namespaces`. Just "" if they are many.
std::set<std::string> NamespacesSharingQuotaWith(const std::set<std::string>& namespaces, const Snapshot& snapshot);

void ReadRuns(Cluster& cluster, const Scope& scope, const std::function<bool(const Run&)>& is_wanted,
              const std::stop_token& stop);

// Reads `kinds` where the run named `wanted` can be, and finds it.
Result<FoundRun> ReadRun(Cluster& cluster, std::string_view wanted, std::string_view ns, const Visibility& visibility,
                         std::span<const Kind> kinds, const std::stop_token& stop);
// The same in what has been read. An error says what could not be, since the run may well be there.
Result<FoundRun> FindRun(const Cluster& cluster, std::string_view wanted, const Scope& asked, const Scope& read,
                         const Visibility& visibility);
// `run` as `snapshot` has it, which can be newer; or `run` itself if it has gone since.
RunPtr Refreshed(const RunPtr& run, const Snapshot& snapshot);
// Reads the other namespaces' Workloads or pods, if `run` waits on them.
void ReadWhatHoldsUp(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);
// The same, and what it takes to say what would let it run.
void ReadWhatExplains(Cluster& cluster, const RunPtr& run, const std::stop_token& stop);

}  // namespace runlens
