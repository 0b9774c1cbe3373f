#include "operations/multikueue/sides.h"

#include <algorithm>
#include <utility>

#include "cluster/brief_diagnoser.h"
#include "cluster/read_runs.h"
#include "inventory/multikueue.h"
#include "operations/fleet/cluster_state.h"
#include "operations/fleet/fleet.h"
#include "operations/runs_elsewhere.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<Request> AdmitTo(Services& services, const Request& request, Shows shows, const std::stop_token& stop) {
  Request admitted{.caller = request.caller, .arguments = request.arguments, .stop = stop};
  Result<Visibility> visibility = services.gate.Admit(AccessOf(admitted, shows));
  RETURN_IF_ERROR(visibility);
  admitted.visibility = *std::move(visibility);
  return admitted;
}

// A cluster that is out of touch is not asked about the caller, which would only wait for it.
std::vector<Side> OpenWatchedSides(std::span<Services* const> clusters, const Request& request, Shows shows) {
  std::vector<Side> sides;
  for (Services* services : clusters) {
    const ClusterState state = StateOf(services->cluster);
    if (state == ClusterState::kStale) sides.push_back({.services = services, .is_current = false});
    if (state != ClusterState::kOk) continue;
    if (const Result<Request> admitted = AdmitTo(*services, request, shows, request.stop))
      sides.push_back({.services = services, .visibility = admitted->visibility});
  }
  return sides;
}

}  // namespace

std::vector<Side> OpenSides(std::span<Services* const> clusters, const Request& request, Shows shows,
                            const std::function<void(Services&, const Request&)>& read) {
  if (std::ranges::all_of(clusters, [](const Services* services) { return services->cluster.IsWatching(); }))
    return OpenWatchedSides(clusters, request, shows);
  std::vector<Side> asked(clusters.size());
  const auto open = [&](std::size_t index, const std::stop_token& stop) -> Result<void> {
    Services& services = *clusters[index];
    const Result<Request> admitted = AdmitTo(services, request, shows, stop);
    RETURN_IF_ERROR(admitted);
    read(services, *admitted);
    asked[index] = {.services = &services, .visibility = admitted->visibility};
    const Cluster& cluster = services.cluster;
    return cluster.CheckAnswerable(cluster.TakeSnapshot(), kKindsThatMakeRuns,
                                   cluster.ScopeOf(request.arguments.Get("namespace")));
  };
  const std::vector<Result<void>> outcomes = clusters.front()->fleet->AskEach(clusters, request.stop, open);
  std::vector<Side> sides;
  for (std::size_t index = 0; index < asked.size(); ++index) {
    if (outcomes[index]) sides.push_back(std::move(asked[index]));
  }
  return sides;
}

bool RunPart::holds_job() const { return !IsOffer(*run) && !run->is_leftover(); }

std::vector<RunPart> FindCopies(Services& services, const Run& original, const Request& request,
                                std::vector<Side>* searched) {
  const Request there{.caller = request.caller,
                      .arguments = Arguments(Arguments::Values{{"namespace", original.ns.str()}}),
                      .stop = request.stop};
  std::vector<Side> sides = OpenSides(
      services.fleet->PeersOf(services), there, Shows::kRunsAndLogs,
      [&](Services& peer, const Request& own) { peer.cluster.Fetch(RunKinds(), Scope(original.ns), own.stop); });
  std::erase_if(sides, [](const Side& side) { return !side.is_current; });
  const auto is_its_workload = [&](const Text& name) {
    return std::ranges::any_of(original.workloads, [&](const WorkloadPtr& workload) { return workload->name == name; });
  };
  std::vector<RunPart> copies;
  for (const Side& side : sides) {
    side.services->cluster.TakeSnapshot(side.visibility).ForEachRun([&](const RunPtr& run) {
      if (run->ns != original.ns || !IsCopy(*run) || std::ranges::none_of(OriginalsOf(*run), is_its_workload))
        return true;
      const auto is_the_same = [&](const RunPart& other) {
        return RunsElsewhere::IdentityOf(*other.run) == RunsElsewhere::IdentityOf(*run);
      };
      if (std::ranges::none_of(copies, is_the_same)) copies.push_back({side, run});
      return true;
    });
  }
  if (searched != nullptr) *searched = std::move(sides);
  return copies;
}

RunPtr FindOriginal(const Run& copy, const Snapshot& snapshot) {
  for (const Text& name : OriginalsOf(copy)) {
    // The name of a pod group's Workload is the user's choice, so an unrelated cluster can have one too.
    const auto* workload = snapshot.Find<Workload>(copy.ns, name);
    if (workload != nullptr && !IsCopy(*workload) && (!workload->checks.empty() || !workload->worker_cluster.empty()))
      return snapshot.RunOf(*workload);
  }
  return nullptr;
}

bool HasLostWorker(Cluster& manager, const Run& original) {
  const Snapshot snapshot = manager.TakeSnapshot();
  return BriefDiagnoser(manager, snapshot).CauseOf(original) == Cause::kWorkerUnavailable;
}

}  // namespace runlens
