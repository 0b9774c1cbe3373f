#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/rollout.h"

namespace runlens {

// One real change.
struct RolloutEvent {
  // "started", "progress", "trouble", "awaiting_promotion", "failed", "changed", "reverting" or "reverted".
  std::string_view type;
  std::string version;
  std::string text;
  std::string quote;
  Cause cause = Cause::kNone;
};

// Turns successive looks at one rollout into what is new in each. Not thread-safe.
class Narrator {
 public:
  // Also puts back into `rollout` the evidence that the system has dropped since an earlier look.
  std::vector<RolloutEvent> Tell(Rollout& rollout);

 private:
  void Remember(Attempt& attempt);
  void TellAttempt(const Rollout& rollout, const Attempt& attempt);
  void TellLosses(const Attempt& attempt);
  void TellFoothold(const Attempt& attempt);
  void TellProgress(const Rollout& rollout, const Attempt& attempt);
  void TellRevert(const Rollout& rollout, const Revert& revert);
  void BeginRound();
  std::string InRound(std::string_view key) const;
  // Once for each key, with its type and version.
  void Say(std::string_view key, RolloutEvent event);

  std::map<std::string, Trouble> troubles_;  // The latest of each version.
  std::set<std::string> said_;
  std::vector<RolloutEvent> news_;

  // A round begins each time that a run loses its place. What it then waits for, and its next start, are news again.
  int round_ = 0;
  bool is_placed_in_round_ = false;
  bool runs_in_round_ = false;
  bool has_run_ = false;
  std::int64_t retries_told_ = 0;
  std::optional<Foothold> foothold_;  // At the last look.
};

}  // namespace runlens
