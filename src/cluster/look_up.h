#pragma once

#include <stop_token>
#include <vector>
#include "diagnose/lookups.h"
#include "model/run.h"

namespace runlens {

class Cluster;
class Source;

// Reads what rules have asked for, in parallel. False if they asked for nothing. All of these block on the network.
bool LookUpWanted(Cluster& cluster, Lookups& lookups, const std::stop_token& stop);

// `run` with its top owner, if that is of a kind that the inventory does not list and can be looked up.
RunPtr WithUnlistedOwner(Cluster& cluster, const RunPtr& run, Lookups& lookups, const std::stop_token& stop);

// All that `why` would look up for `runs` of `cluster`, from `source`. Adds to `errors` what could not be read.
std::vector<LookedUp> LookUpWhatExplains(Cluster& cluster, Source& source, const std::vector<RunPtr>& runs,
                                         std::vector<std::string>& errors);

}  // namespace runlens
