#include "notify/stuck.h"

#include <algorithm>

#include "diagnose/run_activity.h"

namespace runlens {
namespace {

// Objects that are applied together arrive in any order, so a queue can be missing for a moment.
constexpr Duration kTimeToApply = 30s;

constexpr Cause kCausesThatCanPass[] = {
    Cause::kClusterQueueInactive,  Cause::kFlavorMismatch,    Cause::kPodGroupIncomplete, Cause::kUntoleratedTaint,
    Cause::kNodeSelectorUnmatched, Cause::kVolumeUnavailable, Cause::kScaleUpFailed};

bool IsLargerThanEveryNode(const Run& run, const Snapshot& snapshot) {
  const auto unbound = std::ranges::find_if(
      run.pods, [](const RunPod& member) { return member.is_current && member.pod->node.empty(); });
  if (unbound == run.pods.end() || run.system != System::kKubernetes || !snapshot.IsComplete(Kind::kNode)) return false;
  bool fits = false;
  snapshot.ForEachObject(Kind::kNode, [&](const Object& node) {
    fits = fits || std::ranges::all_of(unbound->pod->spec->requests, [&](const auto& request) {
             return request.second <= As<Node>(&node)->allocatable.Get(request.first);
           });
  });
  return !fits;
}

}  // namespace

std::optional<Duration> StuckAfter(const Run& run, Cause cause, const Snapshot& snapshot, Duration patience) {
  if (run.lifecycle == Lifecycle::kFailed) return std::nullopt;
  if (cause == Cause::kStuckDeleting) return Duration::zero();
  if (std::ranges::count(kCausesThatCanPass, cause) > 0) return patience;
  if (TraitsOf(cause).is_dead_end || cause == Cause::kSidecarBlocksCompletion) return std::min(kTimeToApply, patience);
  if (cause == Cause::kInsufficientResources && IsLargerThanEveryNode(run, snapshot)) return patience;
  return std::nullopt;
}

// A server or a notebook whose GPUs are idle only has nothing to do.
bool IsStall(const Run& run, Cause cause) {
  return cause == Cause::kHung || (cause == Cause::kGpusIdle && !RunsForEver(run));
}

}  // namespace runlens
