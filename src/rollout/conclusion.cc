#include "rollout/conclusion.h"

#include <utility>

namespace runlens {
namespace {

using Outcome = Conclusion::Outcome;
using Stage = Attempt::Stage;

std::string Tell(const Trouble& trouble) {
  return trouble.quote.empty() ? trouble.what : fmt::format("{}: \"{}\"", trouble.what, trouble.quote);
}

std::string WhyNot(const Attempt& attempt) {
  if (attempt.trouble) return Tell(*attempt.trouble);
  return attempt.ending.empty() ? "nothing is left to say why" : attempt.ending;
}

std::string NotDeployed(const Rollout& rollout) {
  // It may well have worked for a while.
  if (rollout.revert && !rollout.attempt.trouble) {
    return fmt::format("{} was rolled back: {}.", TitleOf(rollout), rollout.attempt.ending);
  }
  const std::string_view fate = rollout.is_batch         ? "failed"
                                : rollout.attempt.was_up ? "did not stay up"
                                                         : "was not deployed";
  return fmt::format("{} {}: {}.", TitleOf(rollout), fate, WhyNot(rollout.attempt));
}

std::string TheRevert(const Revert& revert) {
  return fmt::format("revert to {}, as {},", revert.restored.empty() ? "an earlier version" : revert.restored,
                     revert.attempt.version);
}

Conclusion Blame(Outcome outcome, std::string_view word, std::string text, const Attempt& attempt) {
  if (!attempt.trouble) return {outcome, word, std::move(text), Cause::kUnknown};
  return {outcome, word, std::move(text), attempt.trouble->cause, attempt.trouble->culprit};
}

Conclusion Failed(const Rollout& rollout, std::string_view more) {
  return Blame(Outcome::kFailed, "FAILED", NotDeployed(rollout).append(more), rollout.attempt);
}

bool IsDoomed(const Attempt& attempt, const WatchGoal& goal) {
  return goal.fail_fast && attempt.trouble && attempt.trouble->is_sure;
}

std::optional<Conclusion> AfterRevert(const Rollout& rollout, const Revert& revert, const WatchGoal& goal) {
  const Attempt& copy = revert.attempt;
  if (copy.stage == Stage::kSucceeded) {
    const std::string text =
        fmt::format("{} {} runs again, as {}.", NotDeployed(rollout),
                    revert.restored.empty() ? "An earlier version" : revert.restored, copy.version);
    return Blame(Outcome::kReverted, "REVERTED", text, rollout.attempt);
  }
  if (copy.stage == Stage::kFailed) {
    return Failed(rollout, fmt::format(" The {} failed too: {}.", TheRevert(revert), WhyNot(copy)));
  }
  if (copy.stage == Stage::kCancelled) {
    return Failed(rollout, fmt::format(" The {} did not finish: {}.", TheRevert(revert), copy.ending));
  }
  if (goal.fail_fast) return Failed(rollout, fmt::format(" The {} is under way.", TheRevert(revert)));
  return std::nullopt;
}

Conclusion Succeeded(const Rollout& rollout) {
  const Attempt& attempt = rollout.attempt;
  const std::string count = attempt.wanted == 0 ? ""
                                                : fmt::format(": {} of {} {}", attempt.done, attempt.wanted,
                                                              rollout.is_batch ? "completed" : "healthy");
  return {Outcome::kSucceeded, rollout.is_batch ? "SUCCEEDED" : "DEPLOYED", TitleOf(rollout) + count + "."};
}

std::optional<Conclusion> OfAttempt(const Rollout& rollout, const WatchGoal& goal) {
  const Attempt& attempt = rollout.attempt;
  if (attempt.stage == Stage::kSucceeded) return Succeeded(rollout);
  if (attempt.stage == Stage::kFailed) return Failed(rollout, "");
  if (attempt.stage == Stage::kCancelled) {
    const bool was_failing = attempt.trouble && attempt.trouble->is_sure;
    return Conclusion{
        Outcome::kCancelled, "CANCELLED",
        fmt::format("{} {}: {}.{}", TitleOf(rollout), rollout.is_batch ? "did not finish" : "was cut short",
                    attempt.ending, was_failing ? " Before that, " + Tell(*attempt.trouble) + "." : ""),
        was_failing ? attempt.trouble->cause : Cause::kNone};
  }
  if (attempt.stage == Stage::kAwaitingPromotion && goal.until_canary) {
    return Conclusion{Outcome::kSucceeded, "SUCCEEDED", fmt::format("{}: {}", TitleOf(rollout), attempt.waits_for),
                      Cause::kAwaitingPromotion};
  }
  if (IsDoomed(attempt, goal)) return Failed(rollout, " It has not been stopped: --fail-fast only ends the watch.");
  return std::nullopt;
}

void MarkUnchanged(const Rollout& rollout, Conclusion& conclusion) {
  conclusion.word = "UNCHANGED";
  const std::string_view nothing = rollout.is_batch ? "Nothing ran again" : "Nothing changed";
  const std::string_view as_before = conclusion.outcome != Outcome::kSucceeded ? ""
                                     : rollout.is_batch                        ? "It had succeeded. "
                                                                               : "It was already in place. ";
  conclusion.text = fmt::format("{} {}{}.", conclusion.text, as_before, nothing);
}

}  // namespace

std::string TitleOf(const Rollout& rollout) {
  return rollout.attempt.version.empty() ? rollout.name : rollout.name + " " + rollout.attempt.version;
}

std::string DescribeWait(const Attempt& attempt) {
  if (attempt.trouble && attempt.stage != Stage::kAwaitingPromotion) return Tell(*attempt.trouble);
  return attempt.waits_for.empty() ? fmt::format("{} of {} healthy", attempt.done, attempt.wanted) : attempt.waits_for;
}

std::optional<Conclusion> Conclude(const Rollout& rollout, const WatchGoal& goal) {
  std::optional<Conclusion> conclusion =
      rollout.revert ? AfterRevert(rollout, *rollout.revert, goal) : OfAttempt(rollout, goal);
  if (!conclusion) return std::nullopt;
  if (rollout.is_unchanged) MarkUnchanged(rollout, *conclusion);
  if (!rollout.aftermath.empty()) conclusion->text += " " + rollout.aftermath + ".";
  return conclusion;
}

Conclusion GiveUp(const Rollout& rollout, Duration waited) {
  const Attempt& attempt = rollout.attempt;
  const std::string after = waited < 1s ? "" : " after " + FormatAge(waited);
  if (const std::optional<Revert>& revert = rollout.revert) {
    const std::string text = fmt::format("{} The {} is unfinished{}: {}.", NotDeployed(rollout), TheRevert(*revert),
                                         after, DescribeWait(revert->attempt));
    return Blame(Outcome::kTimedOut, "TIMED OUT", text, attempt);
  }
  const bool awaits_promotion = attempt.stage == Stage::kAwaitingPromotion;
  const std::string text = fmt::format("{} is unfinished{}: {}{}", TitleOf(rollout), after, DescribeWait(attempt),
                                       awaits_promotion ? "" : ".");
  if (attempt.trouble && !awaits_promotion) return Blame(Outcome::kTimedOut, "TIMED OUT", text, attempt);
  return {Outcome::kTimedOut, "TIMED OUT", text, awaits_promotion ? Cause::kAwaitingPromotion : Cause::kNone};
}

}  // namespace runlens
