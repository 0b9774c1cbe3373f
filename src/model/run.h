#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/owner.h"
#include "model/pod.h"
#include "model/selector.h"
#include "model/workload.h"

namespace runlens {

// In the order in which a table shows them: trouble first.
enum class Lifecycle : std::uint8_t { kFailed, kWaiting, kPlaced, kActive, kEnded };
inline constexpr std::string_view kLifecycleNames[] = {"failed", "waiting", "placed", "active", "ended"};
inline std::string_view LifecycleName(Lifecycle lifecycle) {
  return kLifecycleNames[static_cast<std::size_t>(lifecycle)];
}

// What one pod amounts to, whatever its phase claims.
enum class PodHealth : std::uint8_t {
  kUnbound,
  kStarting,
  kRunning,
  kSucceeded,
  kCannotStart,  // An image, a Secret or its configuration is in the way.
  kCrashing,
  kLost,  // Its node is gone, or has been unready for longer than the pod tolerates.
  kFailed,
};

struct RunPod {
  PodPtr pod;
  Text role;  // "worker", "head"; empty where the kind has no roles.
  std::optional<std::int32_t> rank;
  PodHealth health = PodHealth::kUnbound;
  // False for a pod that is only history: replaced, of an earlier attempt, or on its way out.
  bool is_current = true;
};

// The top-level owner of some pods, joined with all that belongs to it. Immutable, like the objects.
struct Run {
  // Why a run is over, or does not count as running.
  enum class Outcome : std::uint8_t { kOpen, kSucceeded, kFailed, kStopped, kDeactivated };

  // "<namespace>/<kind in lower case>/<name>". The kind has its group where the name alone would mean another.
  std::string id;
  System system = System::kKubernetes;
  Text ns;
  Text kind;
  Text group;  // The API group of its kind. Empty for the core group, and for a group of pods.
  Text name;
  Text uid;
  // The object that names it: an Owner, a bare Pod or a Workload. Null for an owner that was not read,
  // and for a pod group that has no Workload.
  ObjectPtr root;
  std::vector<OwnerPtr> owners;  // The root, if it is one, and those below it.
  std::vector<RunPod> pods;      // By rank, role and name.
  std::vector<WorkloadPtr> workloads;

  Lifecycle lifecycle = Lifecycle::kWaiting;
  Outcome outcome = Outcome::kOpen;
  bool final = false;          // Over, as opposed to mendable in place.
  bool suspended = false;      // By Kueue or by a user.
  bool is_background = false;  // A DaemonSet or a static pod: listed only when asked for by kind.
  Time created_at;
  Time completed_at;
  std::int64_t pods_wanted = 0;  // At once, for the work that is left.
  Amount gpus_requested = 0;
  Amount gpus_held = 0;
  Text local_queue;
  Text submitter;  // As its objects claim. Empty if none does.

  // The middle of its id, as kubectl takes it: "job", "job.batch.volcano.sh".
  std::string_view typed_kind() const;
  // Whether its owner is gone, and all that is left of it is pods that were told to stop.
  bool is_leftover() const { return root == nullptr && outcome == Outcome::kStopped; }
  // Those of its root, or else of its first pod.
  const Labels& labels() const;
  // By its own labels, and where those say nothing by one of its pods', so that "team!=a" still leaves team a out.
  bool IsSelectedBy(const Selector& selector) const;
  // An annotation or label of its root, its owners or its pods, in that order.
  const Text& FindTag(std::string_view key) const;
  // Where its pods are or were bound, sorted.
  std::vector<Text> Nodes() const;
};

using RunPtr = std::shared_ptr<const Run>;

}  // namespace runlens
