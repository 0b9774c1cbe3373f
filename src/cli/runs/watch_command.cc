#include <algorithm>

#include "base/notice.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/runs/rollout_printer.h"
#include "cli/runs/sweep_watch.h"
#include "cluster/rollouts/rollout_feed.h"
#include "operations/runs/sweep.h"
#include "operations/services.h"

namespace runlens {
namespace {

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
  Watch(Invocation& invocation, WatchPlan plan, std::stop_token stop)
      : invocation_(&invocation),
        plan_(std::move(plan)),
        stop_(std::move(stop)),
        printer_(invocation.out(), invocation.format() == "json") {}

  Result<ExitCode> Run() {
    return Open().and_then([this](const RolloutFeedPtr& feed) { return Follow(*feed); });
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
    if ((*services)->fleet != nullptr) printer_.SetCluster((*services)->name);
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
      if (rollout) plan_.timeout = plan_.TimeoutOf(rollout->is_batch);
      const Duration waited = Steady::now() - began_at_;
      const Duration left = plan_.TimeoutOf(/*is_batch=*/false) - waited;
      Duration pause = std::min<Duration>(left, 1min);
      if (rollout) {
        const Attempt& latest = rollout->revert ? rollout->revert->attempt : rollout->attempt;
        pause = std::min(pause, latest.settles_in.value_or(pause));
        RETURN_IF_ERROR(Tell(*rollout));
        if (const std::optional<Conclusion> conclusion = Conclude(*rollout, plan_.goal))
          return End(*rollout, *conclusion);
        if (left <= 0s) return End(*rollout, GiveUp(*rollout, plan_.timeout.value_or(waited)));
      } else {
        RETURN_IF_ERROR(outage_.BearWith(rollout.error(), left));
        printer_.SetStatus("no answer from the cluster");
      }
      feed.AwaitChange(pause, stop_);
    }
  }

  Result<void> Tell(Rollout& rollout) {
    outage_.End();
    for (const RolloutEvent& event : narrator_.Tell(rollout)) RETURN_IF_ERROR(printer_.Print(rollout, event, now_()));
    printer_.SetStatus(rollout.revert ? "reverting: " + DescribeWait(rollout.revert->attempt)
                                      : fmt::format("{}: {}", TitleOf(rollout), DescribeWait(rollout.attempt)));
    return {};
  }

  Result<ExitCode> End(const Rollout& rollout, const Conclusion& conclusion) {
    RETURN_IF_ERROR(printer_.Print(rollout, conclusion, now_()));
    return ExitCodeOf(conclusion.outcome);
  }

  Invocation* invocation_;
  WatchPlan plan_;
  std::stop_token stop_;
  RolloutPrinter printer_;
  Narrator narrator_;
  Clock now_ = SystemNow;
  Steady::time_point began_at_ = Steady::now();
  Outage outage_;
};

Result<ExitCode> RunWatch(Invocation& invocation) {
  const Result<WatchPlan> plan = ReadWatchPlan(invocation.arguments());
  RETURN_IF_ERROR(plan);
  const std::stop_token stop = invocation.CatchSignals();
  Result<ExitCode> outcome =
      ChoosesSweep(invocation.arguments()) ? WatchSweep(invocation, *plan, stop) : Watch(invocation, *plan, stop).Run();
  if (outcome || !stop.stop_requested()) return outcome;
  Notice("stopped watching; nothing was changed, and the rollout goes on");
  return ExitCode::kInterrupted;
}

}  // namespace

const Command& WatchCommand() {
  static const Command kCommand{
      .name = "watch",
      .help = "Follow a rollout, a job or a sweep to its verdict, and say why it failed and what was reverted.",
      .options = OptionsOf(
          SweepParameters(),
          {{"run_id", "", "RUN", "The run; or - to read the output of `nomad job run -detach`."},
           {"eval", "--eval", "ID", "Follow what this Nomad evaluation was made for."},
           {"timeout", "--timeout", "DURATION", "Give up after this long: 30m for a rollout, never for a job."},
           {"settle", "--settle", "DURATION",
            "How long a version must stay up if no probe or check vouches for it: 15s."},
           {"fail-fast", "--fail-fast", "", "End with FAILED at the first sure cause.", Option::Takes::kNothing},
           {"until", "--until", "canary", "Succeed once the canaries are healthy and await promotion."}}),
      .formats = {"table", "json"},
      .works_remotely = false,
      .run = RunWatch,
  };
  return kCommand;
}

}  // namespace runlens
