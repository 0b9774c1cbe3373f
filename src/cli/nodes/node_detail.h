#pragma once

#include <string>
#include <vector>

#include "base/json/json.h"
#include "base/time.h"
#include "cli/output.h"

// Text for a node of the `nodes` reply.
namespace runlens {

// "Ready", "NotReady,cordoned".
std::string NodeStatus(const Json& node);
// "key=value" for each member.
std::vector<std::string> PairsOf(const Json& object);

void PrintNodeDetail(const Json& node, const Json& cluster_gpus, Time now, Output& out);

}  // namespace runlens
