#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "kinds/pod_naming.h"
#include "model/cause.h"
#include "model/run.h"

namespace runlens {

struct ManifestForm;
struct ObjectSchema;

struct Ending {
  Run::Outcome outcome = Run::Outcome::kOpen;
  Time at;
};

struct RoleAndRank {
  Text role;
  std::optional<std::int64_t> rank;
};

// What an owner does when a drain takes some of its pods.
struct AfterEviction {
  enum class Outcome : std::uint8_t { kReplaces, kFails, kUnknown };

  Outcome outcome = Outcome::kReplaces;
  std::string reason;
};

struct Eviction {
  const Run& run;
  const Owner* owner;  // Null if it was not read.
  std::span<const Pod* const> pods;
};

// What an owner's own status says is wrong, though its pods may look well.
struct OwnTrouble {
  Lifecycle lifecycle = Lifecycle::kFailed;
  Cause cause = Cause::kUnknown;
  std::string reason;
  Text message;  // Its own words.
  Time until;    // Set if time alone ends it.
};

// All that runlens knows of one kind of owner. What is left out is not known.
struct RunKind {
  enum class Wants : std::uint8_t {
    kReplicas,     // All of its pod sets, for ever.
    kEachOnce,     // All of its pod sets, until each pod has succeeded.
    kCompletions,  // As many at once as are left to do.
    kItsChildren,  // Whatever the owners below it want.
  };

  std::string_view group;
  std::string_view name;
  std::string_view short_name;  // As kubectl takes it.

  // How it is read. One without a schema is known only from what its pods say.
  std::string_view plural;
  std::vector<std::string_view> versions;  // The preferred one first.
  ObjectSchema (*schema)() = nullptr;
  bool is_built_in = false;              // Every server has it, and sends it as protobuf.
  ManifestForm (*manifest)() = nullptr;  // Null if its manifest does not tell its pods.

  Wants wants = Wants::kReplicas;
  Ending (*ending)(const Owner& owner) = nullptr;  // Null if its state comes from its pods.
  std::optional<OwnTrouble> (*trouble)(const Owner& owner, const Run& run, Time now) = nullptr;
  const Pod* (*blamed_pod)(const Owner& owner, const Run& run) = nullptr;  // Null if it names none.
  AfterEviction (*after_eviction)(const Eviction& eviction) = nullptr;
  std::string_view pod_label;  // Marks the pods that `rank` is for, whatever run they are in.
  RoleAndRank (*rank)(const Pod& pod, const Run& run) = nullptr;
  void (*name_pods)(const PodMaker& maker, PodNaming& naming) = nullptr;

  bool rolls_out = false;             // A change to it replaces its pods, with no need to submit it again.
  bool scales = false;                // `kubectl scale` stops and resumes it.
  bool can_undo = false;              // `kubectl rollout undo` is the way back.
  bool has_independent_pods = false;  // One that fails takes no other with it.
  bool starts_pods_in_order = false;
  bool runs_on_every_node = false;    // It is in the background: listed only when asked for by kind.
  bool needs_phase = false;           // Until its controller has written one, its state comes from its pods.
  bool is_revision = false;           // One version of the owner above it.
  bool runs_while_suspended = false;  // Its pods go on, and only the next steps wait.
};

std::span<const RunKind> AllRunKinds();
// One that is all left out, if it is unknown. An empty `group` stands for the usual one.
const RunKind& KindOf(std::string_view group, std::string_view name);
inline const RunKind& KindOf(const Owner& owner) { return KindOf(owner.group, owner.type); }
inline const RunKind& KindOf(const OwnerRef& owner) { return KindOf(owner.group(), owner.kind); }
inline const RunKind& KindOf(const Run& run) { return KindOf(run.group, run.kind); }
// Null for an owner whose state comes from its pods.
const RunKind* FindRunKind(const Owner& owner);

// For an owner of an unknown kind: how it ended, if it says so in the words that most operators use.
Ending ByUsualWords(const Owner& owner);

// Of the topmost owner that has any.
std::optional<OwnTrouble> FindOwnTrouble(const Run& run, Time now);

// The API group that people mean by a kind's name alone: "batch" for "Job". Nothing for a name that has none.
std::optional<std::string_view> UsualGroupOf(std::string_view name);
// A kind as kubectl takes it: "job", or outside its usual group "job.batch.volcano.sh".
std::string KindAsTyped(std::string_view name, std::string_view group);

using Index = std::optional<std::int64_t>;
// The number in a label or an annotation.
Index IndexAt(const Pod& pod, std::string_view key);
Index CompletionIndex(const Pod& pod);

// The pods in `sets`; for an autoscaled set, the fewest that will do.
std::int64_t CountPods(const std::vector<PodSet>& sets);

}  // namespace runlens
