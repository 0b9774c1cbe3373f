#include "rollout/narrator.h"

#include <algorithm>
#include <utility>

#include "base/text/wording.h"
#include "rollout/conclusion.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

// A rollout of a thousand pods gets no more lines than one of four.
constexpr std::int64_t kProgressSteps = 4;
constexpr std::size_t kMostChangesNamed = 8;
constexpr std::int64_t kMostRetriesTold = 3;

// A run's own failures are told once, however often they come. These are not its own.
bool IsSetback(const Trouble& trouble) { return trouble.is_obstacle || TraitsOf(trouble.cause).takes_its_place; }

std::string Prefixed(const Attempt& attempt, std::string_view text) {
  return attempt.version.empty() ? std::string(text) : fmt::format("{}: {}", attempt.version, text);
}

}  // namespace

std::vector<RolloutEvent> Narrator::Tell(Rollout& rollout) {
  Remember(rollout.attempt);
  if (rollout.revert) Remember(rollout.revert->attempt);
  const Attempt& attempt = rollout.attempt;
  if (attempt.stage == Stage::kUnseen) return {};
  if (!attempt.is_over() && !attempt.plan.empty()) {
    const std::string_view verb = rollout.is_batch ? "following" : "deploying";
    Say("", {"started", attempt.version, fmt::format("{} {}: {}", verb, TitleOf(rollout), attempt.plan)});
  }
  TellAttempt(rollout, attempt);
  if (!rollout.changes.empty() && (attempt.stage == Stage::kFailed || (attempt.trouble && attempt.trouble->is_sure))) {
    Say("", {"changed", attempt.version,
             fmt::format("{} changed {}", attempt.version, ListInWords(rollout.changes, kMostChangesNamed))});
  }
  if (rollout.revert) TellRevert(rollout, *rollout.revert);
  return std::exchange(news_, {});
}

void Narrator::Remember(Attempt& attempt) {
  const auto known = troubles_.find(attempt.version);
  std::optional<Trouble>& trouble = attempt.trouble;
  if (attempt.stage == Stage::kSucceeded) trouble.reset();
  if (known != troubles_.end()) {
    const Trouble& earlier = known->second;
    const bool says_less = !trouble || trouble->is_hearsay || trouble->cause == Cause::kUnknown ||
                           (trouble->cause == Cause::kDeadlineExceeded && !trouble->is_own_deadline);
    // An obstacle that was cleared long ago is not why a batch run failed, but a rollout can fail on one.
    const bool still_counts = !earlier.is_obstacle || (!trouble && attempt.done == 0);
    if (attempt.stage == Stage::kFailed && says_less && still_counts) trouble = earlier;
    if (trouble && trouble->quote.empty() && trouble->key == earlier.key) trouble->quote = earlier.quote;
  }
  if (trouble) troubles_[attempt.version] = *trouble;
}

void Narrator::TellAttempt(const Rollout& rollout, const Attempt& attempt) {
  if (!attempt.is_over()) TellLosses(attempt);
  if (const std::optional<Trouble>& trouble = attempt.trouble) {
    // With no pod to name, the verdict that follows at once says it all.
    if (!attempt.is_over() || !trouble->place.empty()) {
      const std::string text = trouble->place.empty() ? trouble->what : trouble->place + ": " + trouble->what;
      Say(IsSetback(*trouble) ? InRound(CauseCode(trouble->cause)) : trouble->key,
          {"trouble", attempt.version, text, trouble->quote, trouble->cause});
    }
  }
  if (!attempt.is_over()) TellProgress(rollout, attempt);
  if (attempt.stage == Stage::kAwaitingPromotion) {
    Say("",
        {"awaiting_promotion", attempt.version, Prefixed(attempt, attempt.waits_for), "", Cause::kAwaitingPromotion});
  }
  if (attempt.stage == Stage::kFailed && attempt.trouble && !attempt.ending.empty()) {
    const std::string& subject = attempt.version.empty() ? rollout.name : attempt.version;
    Say("", {"failed", attempt.version, fmt::format("{} failed: {}", subject, attempt.ending)});
  }
}

void Narrator::TellLosses(const Attempt& attempt) {
  const Foothold& foothold = attempt.foothold;
  for (const Loss& loss : foothold.losses) {
    // At the first look, a run that has its place has got over whatever still shows.
    const bool is_new =
        foothold_ ? std::ranges::count(foothold_->losses, loss.id, &Loss::id) == 0 : !foothold.is_placed;
    // The pods of a gang go one after another.
    const bool is_same_setback = round_ > 0 && !is_placed_in_round_ && !loss.is_of_whole_run;
    if (!is_new || is_same_setback) continue;
    BeginRound();
    Say(InRound(CauseCode(loss.cause)), {"trouble", attempt.version, loss.what, "", loss.cause});
  }
  if (is_placed_in_round_ && !foothold.is_placed && attempt.trouble && IsSetback(*attempt.trouble)) BeginRound();
}

void Narrator::TellFoothold(const Attempt& attempt) {
  const Foothold& foothold = attempt.foothold;
  const auto say = [&](std::string_view key, std::string_view text) {
    Say(key, {"progress", attempt.version, Prefixed(attempt, text)});
  };
  if (!foothold.in_queue.empty() && (!foothold_ || foothold_->in_queue != foothold.in_queue)) {
    say(InRound(foothold.in_queue), foothold.in_queue);
  }
  if (foothold.is_running) {
    const std::string which_try = Ordinal(foothold.retries + 1) + " try";
    if (!std::exchange(runs_in_round_, true)) {
      const std::string running = std::exchange(has_run_, true) ? "running again" : "running";
      say(InRound(running), foothold.retries == 0 ? running : fmt::format("{}, {}", running, which_try));
    } else if (foothold.retries > retries_told_ && foothold.retries <= kMostRetriesTold) {
      say(which_try, which_try);
    }
    retries_told_ = std::max(retries_told_, foothold.retries);
  }
  if (foothold.is_placed) is_placed_in_round_ = true;
  foothold_ = foothold;
}

void Narrator::TellProgress(const Rollout& rollout, const Attempt& attempt) {
  TellFoothold(attempt);
  for (const std::string& milestone : attempt.milestones) {
    Say(milestone, {"progress", attempt.version, Prefixed(attempt, milestone)});
  }
  if (attempt.stage != Stage::kUnderWay || attempt.done <= 0 || attempt.done >= attempt.wanted) return;
  const std::string count =
      fmt::format("{} of {} {}", attempt.done, attempt.wanted, rollout.is_batch ? "completed" : "healthy");
  Say(std::to_string(attempt.done * kProgressSteps / attempt.wanted),
      {"progress", attempt.version, Prefixed(attempt, count)});
}

void Narrator::TellRevert(const Rollout& rollout, const Revert& revert) {
  const Attempt& copy = revert.attempt;
  const std::string original = revert.restored.empty() ? "an earlier version" : revert.restored;
  Say("", {"reverting", copy.version, fmt::format("reverting: {} is a copy of {}", copy.version, original)});
  TellAttempt(rollout, copy);
  if (copy.stage == Stage::kSucceeded) {
    Say("", {"reverted", copy.version, fmt::format("{} healthy, {} of {}", copy.version, copy.done, copy.wanted)});
  }
}

void Narrator::BeginRound() {
  ++round_;
  is_placed_in_round_ = runs_in_round_ = false;
}

std::string Narrator::InRound(std::string_view key) const { return fmt::format("{}/{}", round_, key); }

void Narrator::Say(std::string_view key, RolloutEvent event) {
  if (said_.insert(fmt::format("{}/{}/{}", event.type, event.version, key)).second) news_.push_back(std::move(event));
}

}  // namespace runlens
