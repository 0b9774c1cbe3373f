#include <unistd.h>

#include <algorithm>

#include "base/io/files.h"
#include "base/notice.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/runs/rollout_printer.h"
#include "cluster/rollouts/rollout_feed.h"
#include "operations/services.h"
#include "rollout/settling.h"
#include "rollout/submission.h"

namespace runlens {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Duration kRolloutTimeout = 30min;
// A server that has just restarted can refuse a good token.
constexpr Duration kPatienceWithRefusals = 20s;
constexpr std::size_t kMostInputBytes = std::size_t{16} << 20U;

ExitCode ExitCodeOf(Conclusion::Outcome outcome) {
  constexpr ExitCode kCodes[] = {ExitCode::kAnswered, ExitCode::kFailed, ExitCode::kReverted, ExitCode::kCancelled,
                                 ExitCode::kTimedOut};
  return kCodes[static_cast<std::size_t>(outcome)];
}

struct Plan {
  WatchGoal goal;
  std::optional<Duration> timeout;
  Duration settle = kDefaultSettle;
  std::string evaluation;  // Empty: a run was named.
};

Result<std::string> ReadSubmission() {
  if (isatty(STDIN_FILENO) != 0) {
    return Fail(Code::kInvalid, "watch - reads a pipe: nomad job run -detach FILE | runlens watch -");
  }
  const Result<std::string> output = ReadTextFile("-", kMostInputBytes);
  if (!output) return Fail(Code::kInvalid, "read standard input: {}", output.error().message);
  return EvaluationIdIn(*output);
}

Result<Plan> ReadPlan(const Arguments& arguments) {
  Plan plan{.goal = {arguments.GetBoolean("fail-fast"), arguments.Has("until")}};
  if (arguments.Has("run_id") == arguments.Has("eval")) {
    return Fail(Code::kInvalid, "watch takes one of: a run, --eval ID, or - for the output of nomad job run -detach");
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

// An evaluation can only be Nomad's, and is where the nomad CLI has just sent it.
Result<NomadClientPtr> OpenNomad(const Arguments& settings) {
  if (settings.Has("demo") || settings.Has("from")) {
    return Fail(Code::kInvalid, "an evaluation is read from Nomad, and not from a recording");
  }
  const Result<Duration> timeout =
      settings.Has("request-timeout") ? ParseDuration(settings.Get("request-timeout")) : Duration::zero();
  if (!timeout) return Wrap(timeout.error(), "--request-timeout");
  return NomadClient::Create(std::string(settings.Has("nomad") ? settings.Get("nomad") : kLocalNomadAgent), *timeout);
}

class Watch {
 public:
  Watch(Invocation& invocation, Plan plan)
      : invocation_(&invocation), plan_(std::move(plan)), printer_(invocation.out(), invocation.format() == "json") {}

  Result<ExitCode> Run() {
    stop_ = invocation_->CatchSignals();
    Result<ExitCode> outcome = Open().and_then([this](const RolloutFeedPtr& feed) { return Follow(*feed); });
    if (outcome || !stop_.stop_requested()) return outcome;
    Notice("stopped watching; nothing was changed, and the rollout goes on");
    return ExitCode::kInterrupted;
  }

 private:
  Result<RolloutFeedPtr> Open() {
    const std::string_view ns = invocation_->settings().Get("namespace");
    if (!plan_.evaluation.empty()) {
      const Result<NomadClientPtr> nomad = OpenNomad(invocation_->settings());
      RETURN_IF_ERROR(nomad);
      return FeedOfEvaluation(*nomad, plan_.evaluation, ns, plan_.settle, stop_);
    }
    const Result<Services*> services = invocation_->services();
    RETURN_IF_ERROR(services);
    if ((*services)->cluster.IsRecorded()) {
      plan_.timeout = 0s;
      now_ = [at = (*services)->cluster.Now()] { return at; };
    }
    return FeedOfRun((*services)->cluster, invocation_->arguments().Get("run_id"), ns, plan_.settle, stop_);
  }

  Result<ExitCode> Follow(RolloutFeed& feed) {
    while (true) {
      Result<Rollout> rollout = feed.Look(stop_);
      if (stop_.stop_requested()) return Fail(Code::kCancelled, "cancelled");
      if (rollout && !plan_.timeout) plan_.timeout = rollout->is_batch ? Duration::max() : kRolloutTimeout;
      const Duration waited = Steady::now() - began_at_;
      const Duration left = plan_.timeout.value_or(kRolloutTimeout) - waited;
      Duration pause = std::min<Duration>(left, 1min);
      if (rollout) {
        const Attempt& latest = rollout->revert ? rollout->revert->attempt : rollout->attempt;
        pause = std::min(pause, latest.settles_in.value_or(pause));
        RETURN_IF_ERROR(Tell(*rollout));
        if (const std::optional<Conclusion> conclusion = Conclude(*rollout, plan_.goal))
          return End(*rollout, *conclusion);
        if (left <= 0s) return End(*rollout, GiveUp(*rollout, plan_.timeout.value_or(waited)));
      } else {
        RETURN_IF_ERROR(BearWith(rollout.error(), left));
      }
      feed.AwaitChange(pause, stop_);
    }
  }

  Result<void> Tell(Rollout& rollout) {
    if (std::exchange(failing_since_, std::nullopt)) Notice("reading again");
    for (const RolloutEvent& event : narrator_.Tell(rollout)) RETURN_IF_ERROR(printer_.Print(rollout, event, now_()));
    printer_.SetStatus(rollout.revert ? "reverting: " + DescribeWait(rollout.revert->attempt)
                                      : fmt::format("{}: {}", TitleOf(rollout), DescribeWait(rollout.attempt)));
    return {};
  }

  // A restart of the server is no verdict, so keep trying until the time is up.
  Result<void> BearWith(const Error& error, Duration left) {
    const Steady::time_point since = failing_since_.value_or(Steady::now());
    if (left <= 0s || (IsDenial(error.code) && Steady::now() - since > kPatienceWithRefusals)) {
      return Fail(Code::kUnavailable, "no verdict: {}", error.message);
    }
    if (!std::exchange(failing_since_, since)) Warn(error.message + "; trying again");
    printer_.SetStatus("no answer from the cluster");
    return {};
  }

  Result<ExitCode> End(const Rollout& rollout, const Conclusion& conclusion) {
    const ExitCode code = ExitCodeOf(conclusion.outcome);
    RETURN_IF_ERROR(printer_.Print(rollout, conclusion, static_cast<int>(code), now_()));
    return code;
  }

  Invocation* invocation_;
  Plan plan_;
  RolloutPrinter printer_;
  Narrator narrator_;
  std::stop_token stop_;
  Clock now_ = SystemNow;
  Steady::time_point began_at_ = Steady::now();
  std::optional<Steady::time_point> failing_since_;
};

Result<ExitCode> RunWatch(Invocation& invocation) {
  Result<Plan> plan = ReadPlan(invocation.arguments());
  RETURN_IF_ERROR(plan);
  return Watch(invocation, *std::move(plan)).Run();
}

}  // namespace

const Command& WatchCommand() {
  static const Command kCommand{
      .name = "watch",
      .help = "Follow a rollout or a job to its verdict, and say why it failed and what was reverted.",
      .options = {{"run_id", "", "RUN", "The run; or - to read the output of `nomad job run -detach`."},
                  {"eval", "--eval", "ID", "Follow what this Nomad evaluation was made for."},
                  {"timeout", "--timeout", "DURATION", "Give up after this long: 30m for a rollout, never for a job."},
                  {"settle", "--settle", "DURATION",
                   "How long a version must stay up if no probe or check vouches for it: 15s."},
                  {"fail-fast", "--fail-fast", "", "End with FAILED at the first sure cause.", Option::Takes::kNothing},
                  {"until", "--until", "canary", "Succeed once the canaries are healthy and await promotion."}},
      .formats = {"table", "json"},
      .works_remotely = false,
      .run = RunWatch,
  };
  return kCommand;
}

}  // namespace runlens
