#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "operations/fleet/fleet.h"
#include "operations/operation.h"
#include "operations/runs/changes.h"

// The way in for every front end, whether there is one cluster or several.
namespace runlens {

// `parameters`, and "cluster", which every question takes.
std::vector<Parameter> WithClusterParameter(std::vector<Parameter> parameters);

// A fleet of one gives that cluster's own reply. With several, the clusters are asked at once and their replies are
// merged, or the cluster that has the run is found and asked. One that cannot answer is named in `errors`.
Result<Reply> Invoke(const Operation& operation, Fleet& fleet, Request request);

// The same for ChangeStream::Open.
Result<std::unique_ptr<ChangeStream>> OpenChanges(Fleet& fleet, Request request, std::function<void()> on_change);

}  // namespace runlens
