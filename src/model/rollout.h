#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/cause.h"

// One release or one batch run, in terms that fit both Kubernetes and Nomad.
namespace runlens {

// What is wrong with an attempt, or what holds it up.
struct Trouble {
  Cause cause = Cause::kUnknown;
  std::string key;               // The same for the same trouble, whichever pod has it and however often.
  std::string culprit;           // The name of a pod or an allocation, if one is to blame.
  std::string place;             // "canary 638e8a80 on node-3"
  std::string what;              // "task app exited 3"
  std::string quote;             // The telling line of a log, or a check's output.
  bool is_sure = false;          // Waiting will not mend it.
  bool is_obstacle = false;      // Nothing has failed. It stops being true once it is no longer seen.
  bool is_hearsay = false;       // From events about pods that are gone. What was seen of them says more.
  bool is_own_deadline = false;  // It ran out of time by itself, not for an earlier trouble.
};

// Something outside a run has taken its quota or one of its nodes.
struct Loss {
  std::string id;  // The same at each look for as long as it shows.
  Cause cause = Cause::kDisrupted;
  std::string what;  // "preempted by sweep-3"
  bool is_of_whole_run = false;
};

// Where a run stands, which can change any number of times before it ends.
struct Foothold {
  std::string in_queue;    // "queued in main", "admitted by queue research". Empty without a queue.
  bool is_placed = false;  // It has its quota and its nodes, and is not losing them.
  bool is_running = false;
  std::int64_t retries = 0;
  std::vector<Loss> losses;
};

// One version's try at running.
struct Attempt {
  enum class Stage : std::uint8_t {
    kUnseen,  // The scheduler or controller has not acted on it yet.
    kUnderWay,
    kAwaitingPromotion,
    kSucceeded,
    kFailed,
    kCancelled,
  };

  std::string version;  // "v15", "revision 4". Empty for what has no versions.
  Stage stage = Stage::kUnseen;
  std::string plan;  // "1 canary", "3 pods"
  std::int64_t wanted = 0;
  std::int64_t done = 0;  // Healthy, or for a batch run succeeded.
  std::optional<Trouble> trouble;
  std::vector<std::string> milestones;  // Each is told once: "promoted".
  std::string waits_for;                // While it is not over: "1 of 2 healthy".
  std::string ending;                   // Once it has failed or was cancelled: "superseded by v16".
  Foothold foothold;                    // Empty for what rolls out in versions.
  std::optional<Duration> settles_in;   // Nothing else need change for it to succeed then.
  bool was_up = false;                  // The system had counted it as healthy, and yet it is no success.

  bool is_over() const { return stage >= Stage::kSucceeded; }

  // For one that is broken, and that the system has stopped judging.
  void FailAfterComingUp() {
    stage = Stage::kFailed;
    ending = "it had already been counted as healthy";
    was_up = true;
  }
};

// Both systems go back by making a new version that is a copy of an old one.
struct Revert {
  std::string restored;  // The old one: "v14". Empty if its number is not known.
  Attempt attempt;       // Of the copy.
};

struct Rollout {
  std::string run_id;
  std::string name;
  bool is_batch = false;
  bool is_unchanged = false;  // The submission changed nothing, and `attempt` is that of the existing version.
  Attempt attempt;
  std::optional<Revert> revert;
  std::vector<std::string> changes;  // The names of the fields that `attempt` changed. Never their values.
  std::string aftermath;             // What runs now, where the verdict alone would mislead: "Nothing runs".
};

}  // namespace runlens
