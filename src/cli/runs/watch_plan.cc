#include "cli/runs/watch_plan.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/io/files.h"
#include "base/notice.h"
#include "operations/runs/sweep.h"
#include "rollout/submission.h"

namespace runlens {
namespace {

// A server that has just restarted can refuse a good token.
constexpr Duration kPatienceWithRefusals = 20s;
constexpr std::size_t kMostInputBytes = std::size_t{16} << 20U;

Result<std::string> ReadSubmission() {
  if (isatty(STDIN_FILENO) != 0) {
    return Fail(Code::kInvalid, "watch - reads a pipe: nomad job run -detach FILE | runlens watch -");
  }
  const Result<std::string> output = ReadTextFile("-", kMostInputBytes);
  if (!output) return Fail(Code::kInvalid, "read standard input: {}", output.error().message);
  return EvaluationIdIn(*output);
}

}  // namespace

Result<WatchPlan> ReadWatchPlan(const Arguments& arguments) {
  WatchPlan plan{.goal = {arguments.GetBoolean("fail-fast"), arguments.Has("until")}};
  if (std::ranges::count(std::array{arguments.Has("run_id"), arguments.Has("eval"), ChoosesSweep(arguments)}, true) !=
      1) {
    return Fail(Code::kInvalid,
                "watch takes one of: a run, -l SELECTOR, --eval ID, or - for the output of nomad job run -detach");
  }
  if (arguments.Has("until") && arguments.Get("until") != "canary") {
    return Fail(Code::kInvalid, "--until can only be canary, not \"{}\"", arguments.Get("until"));
  }
  if (arguments.Has("timeout")) {
    const Result<Duration> timeout = ParseDuration(arguments.Get("timeout"));
    if (!timeout) return Wrap(timeout.error(), "--timeout");
    plan.timeout = *timeout;
  }
  if (arguments.Has("settle")) {
    const Result<Duration> settle = ParseDuration(arguments.Get("settle"));
    if (!settle) return Wrap(settle.error(), "--settle");
    plan.settle = *settle;
  }
  if (arguments.Has("eval") && !IsEvaluationId(arguments.Get("eval"))) {
    return Fail(Code::kInvalid, "--eval: \"{}\" is not the ID of an evaluation", arguments.Get("eval"));
  }
  const Result<std::string> id = arguments.Get("run_id") == "-" ? ReadSubmission() : std::string(arguments.Get("eval"));
  RETURN_IF_ERROR(id);
  plan.evaluation = *id;
  return plan;
}

ExitCode ExitCodeOf(Conclusion::Outcome outcome) {
  constexpr ExitCode kCodes[] = {ExitCode::kAnswered, ExitCode::kFailed, ExitCode::kReverted, ExitCode::kCancelled,
                                 ExitCode::kTimedOut};
  return kCodes[static_cast<std::size_t>(outcome)];
}

Result<void> Outage::BearWith(const Error& error, Duration left) {
  const Steady::time_point since = since_.value_or(Steady::now());
  if (left <= 0s || (IsDenial(error.code) && Steady::now() - since > kPatienceWithRefusals))
    return Fail(Code::kUnavailable, "no verdict: {}", error.message);
  if (!std::exchange(since_, since)) Warn(error.message + "; trying again");
  return {};
}

void Outage::End() {
  if (std::exchange(since_, std::nullopt)) Notice("reading again");
}

}  // namespace runlens
