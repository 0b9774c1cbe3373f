#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cluster/cluster.h"
#include "model/run.h"
#include "operations/operation.h"

// The clusters in which a MultiKueue run can have a part. They are those that the user has named: nothing that is read
// in one cluster leads to another.
namespace runlens {

// One cluster, as one caller sees it.
struct Side {
  Services* services = nullptr;
  // If false, the caller's rights there are unknown, and nothing of it may be shown.
  bool is_current = true;
  Visibility visibility;
};

// Has each of `clusters` admit the caller and, unless it watches, `read` what it needs. Leaves out those that refuse or
// do not answer. Blocks on the network.
std::vector<Side> OpenSides(std::span<Services* const> clusters, const Request& request, Shows shows,
                            const std::function<void(Services&, const Request&)>& read);

struct RunPart {
  Side side;
  RunPtr run;

  // A copy that has its job: neither an offer, nor the pods that a deleted job has left.
  bool holds_job() const;
};

// The copies of a manager's run in its other clusters that are current. `services` must be one of several.
std::vector<RunPart> FindCopies(Services& services, const Run& original, const Request& request,
                                std::vector<Side>* searched = nullptr);

// The manager's run that `copy` stands for, or null.
RunPtr FindOriginal(const Run& copy, const Snapshot& snapshot);

// Whether the manager has lost touch with the run's worker, which its copy there cannot tell.
bool HasLostWorker(Cluster& manager, const Run& original);

}  // namespace runlens
