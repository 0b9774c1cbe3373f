#pragma once

#include <stop_token>
#include "diagnose/logs/logs_wanted.h"

namespace runlens {

class Cluster;
class LogStore;

// Reads the end of a running container's log, for how it gets on. Blocks on the network.
LogReading ReadLogActivity(const Cluster& cluster, const LogStore& store, const LogWish& wish,
                           const std::stop_token& stop);

}  // namespace runlens
