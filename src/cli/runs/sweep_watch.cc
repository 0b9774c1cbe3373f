#include "cli/runs/sweep_watch.h"

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "base/doorbell.h"
#include "base/parallel.h"
#include "base/text/strings.h"
#include "cli/runs/rollout_printer.h"
#include "cluster/read_runs.h"
#include "cluster/rollouts/rollout_feed.h"
#include "inventory/multikueue.h"
#include "model/likeness.h"
#include "operations/multikueue/sides.h"
#include "operations/runs/run_filter.h"
#include "operations/runs/sweep.h"
#include "operations/services.h"

namespace runlens {
namespace {

using Outcome = Conclusion::Outcome;

constexpr std::size_t kLooksAtOnce = 16;
// Each round looks at every unfinished run.
constexpr Duration kLeastBetweenRounds = 250ms;

struct WatchedRun {
  RunPtr run;
  std::string_view cluster;
  RolloutFeedPtr feed;  // Null once it has a conclusion.
  Narrator narrator;
  Rollout rollout;
  std::optional<Conclusion> conclusion;

  std::string quote() const { return rollout.attempt.trouble ? rollout.attempt.trouble->quote : ""; }
};

// One cluster's part of the sweep.
struct SweepSource {
  Cluster* cluster;
  std::string name;  // Empty if it is the only one.
  RunFilter filter;
  Cluster::Subscription subscription;
  std::map<RunKey, WatchedRun> runs;
};

// A failure outweighs a wait: it is known to be bad.
constexpr Outcome kWorstFirst[] = {Outcome::kFailed, Outcome::kReverted, Outcome::kTimedOut, Outcome::kCancelled,
                                   Outcome::kSucceeded};

std::ptrdiff_t RankOf(Outcome outcome) { return std::ranges::find(kWorstFirst, outcome) - std::begin(kWorstFirst); }

// Its group, and the words for that.
std::pair<Likeness, std::string> FateOf(const WatchedRun& watched) {
  const Outcome outcome = watched.conclusion ? watched.conclusion->outcome : Outcome::kTimedOut;
  if (outcome == Outcome::kSucceeded) return {{}, ToLower(watched.conclusion->word)};
  if (outcome == Outcome::kCancelled) return {{}, "cancelled"};
  if (outcome == Outcome::kReverted) return {{}, "reverted"};
  const std::optional<Trouble>& trouble = watched.rollout.attempt.trouble;
  if (outcome == Outcome::kTimedOut)
    return {{}, trouble ? fmt::format("unfinished ({})", CauseInWords(trouble->cause)) : "unfinished"};
  Likeness likeness = LikenessOf(Lifecycle::kFailed, watched.conclusion->cause, watched.quote(), watched.run->name);
  std::string words = DescribeAlike(likeness, watched.quote());
  return {std::move(likeness), std::move(words)};
}

class SweepWatch {
 public:
  SweepWatch(Invocation& invocation, WatchPlan plan, std::stop_token stop)
      : invocation_(&invocation),
        plan_(std::move(plan)),
        stop_(std::move(stop)),
        printer_(invocation.out(), invocation.format() == "json") {}

  Result<void> Add(Cluster& cluster, std::string name) {
    const Request request{.arguments = invocation_->ArgumentsFor(RunFilter::Parameters()), .stop = stop_};
    Result<RunFilter> filter = RunFilter::From(request, cluster);
    RETURN_IF_ERROR(filter);
    cluster.StartWatching(request.arguments.Get("namespace"), RunKinds(), /*consistent=*/true);
    if (!cluster.AwaitFirstRead(stop_)) return Fail(Code::kCancelled, "cancelled");
    RETURN_IF_ERROR(cluster.CheckAnswerable(cluster.TakeSnapshot(), kKindsThatMakeRuns, filter->scope()));
    if (cluster.IsRecorded()) {
      plan_.timeout = 0s;
      now_ = [at = cluster.Now()] { return at; };
    }
    sources_.push_back(
        {&cluster, std::move(name), *std::move(filter), cluster.Subscribe([this] { doorbell_.Ring(); })});
    return {};
  }

  Result<ExitCode> Follow() {
    while (true) {
      for (SweepSource& source : sources_) RETURN_IF_ERROR(TakeInNewRuns(source));
      if (all_.empty()) return Fail(Code::kNotFound, "no run matches {}", DescribeChoice(invocation_->arguments()));
      RETURN_IF_ERROR(LookAtUnfinished());
      const auto has_failed = [](const WatchedRun* one) {
        return one->conclusion && one->conclusion->outcome == Outcome::kFailed;
      };
      if (Unfinished().empty() || (plan_.goal.fail_fast && std::ranges::any_of(all_, has_failed))) return End();
      printer_.SetStatus(Join(GroupsInWords(), "; "));
      if (!SleepFor(kLeastBetweenRounds, stop_)) return Fail(Code::kCancelled, "cancelled");
      doorbell_.Await(1s, stop_);
    }
  }

 private:
  Result<void> TakeInNewRuns(SweepSource& source) {
    std::vector<RunPtr> fresh;
    source.cluster->TakeSnapshot().ForEachRun([&](const RunPtr& run) {
      if (!run->is_leftover() && !source.runs.contains(RunKeyOf(*run)) && source.filter.MayMatch(*run))
        fresh.push_back(run);
      return true;
    });
    std::ranges::sort(fresh, {}, &Run::id);
    for (const RunPtr& run : fresh) {
      if (IsCopy(*run) && IsOnManager(*run, source)) continue;
      Result<RolloutFeedPtr> feed = FeedOfListedRun(*source.cluster, run, plan_.settle, stop_);
      RETURN_IF_ERROR(feed);
      all_.push_back(&(source.runs[RunKeyOf(*run)] = {.run = run, .cluster = source.name, .feed = *std::move(feed)}));
    }
    return {};
  }

  // Kueue deletes a copy when it ends, so only the manager has its verdict.
  bool IsOnManager(const Run& copy, const SweepSource& worker) const {
    return std::ranges::any_of(sources_, [&](const SweepSource& other) {
      return &other != &worker && (IsOffer(copy) || FindOriginal(copy, other.cluster->TakeSnapshot()) != nullptr);
    });
  }

  std::vector<WatchedRun*> Unfinished() const {
    std::vector<WatchedRun*> unfinished = all_;
    std::erase_if(unfinished, [](const WatchedRun* one) { return one->conclusion.has_value(); });
    return unfinished;
  }

  Result<void> LookAtUnfinished() {
    const std::vector<WatchedRun*> unfinished = Unfinished();
    std::vector<Result<Rollout>> looks(unfinished.size());
    ForEachInParallel(looks.size(), kLooksAtOnce, [&](std::size_t i) { looks[i] = unfinished[i]->feed->Look(stop_); });
    if (stop_.stop_requested()) return Fail(Code::kCancelled, "cancelled");
    const Duration waited = Steady::now() - began_at_;
    if (std::ranges::all_of(looks, &Result<Rollout>::has_value)) outage_.End();
    for (std::size_t i = 0; i < looks.size(); ++i) {
      RETURN_IF_ERROR(
          looks[i] ? Tell(*unfinished[i], *std::move(looks[i]), waited)
                   : outage_.BearWith(looks[i].error(), plan_.TimeoutOf(unfinished[i]->rollout.is_batch) - waited));
    }
    return {};
  }

  // Of fifty runs, each step would be noise: only trouble and the end of each get a line.
  Result<void> Tell(WatchedRun& watched, Rollout rollout, Duration waited) {
    watched.rollout = std::move(rollout);
    printer_.SetCluster(watched.cluster);
    if (!watched.cluster.empty()) watched.rollout.name += fmt::format(" in {}", watched.cluster);
    const std::vector<RolloutEvent> events = watched.narrator.Tell(watched.rollout);
    watched.conclusion = Conclude(watched.rollout, plan_.goal);
    if (const Duration timeout = plan_.TimeoutOf(watched.rollout.is_batch); !watched.conclusion && waited >= timeout)
      watched.conclusion = GiveUp(watched.rollout, timeout);
    if (watched.conclusion) {
      watched.feed = nullptr;
      return printer_.PrintMember(watched.rollout, *watched.conclusion, now_());
    }
    for (RolloutEvent event : events) {
      if (event.type != "trouble") continue;
      event.text = fmt::format("{}: {}", watched.rollout.name, event.text);
      RETURN_IF_ERROR(printer_.Print(watched.rollout, event, now_()));
    }
    return {};
  }

  // The worst first, and then the largest.
  std::vector<std::string> GroupsInWords() const {
    struct Group {
      std::ptrdiff_t rank;
      std::int64_t count;
      std::string words;
    };
    std::map<std::pair<Likeness, std::string>, Group> alike;
    for (const WatchedRun* one : all_) {
      auto [likeness, words] = FateOf(*one);
      const std::ptrdiff_t rank = RankOf(one->conclusion ? one->conclusion->outcome : Outcome::kTimedOut);
      // Like lines differ in their numbers, and so do the words that quote them.
      std::pair key(likeness, likeness.pattern.empty() ? words : "");
      ++alike.try_emplace(std::move(key), Group{rank, 0, std::move(words)}).first->second.count;
    }
    std::vector<Group> groups;
    groups.reserve(alike.size());
    for (auto& [key, group] : alike) groups.push_back(std::move(group));
    std::ranges::stable_sort(groups, {}, [](const Group& group) { return std::pair(group.rank, -group.count); });
    std::vector<std::string> in_words(groups.size());
    std::ranges::transform(groups, in_words.begin(),
                           [](const Group& g) { return fmt::format("{} {}", g.count, g.words); });
    return in_words;
  }

  Result<ExitCode> End() {
    const Conclusion* worst = nullptr;
    for (const WatchedRun* one : all_) {
      if (one->conclusion && (worst == nullptr || RankOf(one->conclusion->outcome) < RankOf(worst->outcome)))
        worst = &*one->conclusion;
    }
    const Conclusion whole{worst->outcome, worst->word,
                           DescribeSweep(std::ssize(all_), DescribeChoice(invocation_->arguments()), GroupsInWords()),
                           worst->cause};
    printer_.SetCluster("");
    RETURN_IF_ERROR(printer_.Print(Rollout(), whole, now_()));
    return ExitCodeOf(whole.outcome);
  }

  Invocation* invocation_;
  WatchPlan plan_;
  std::stop_token stop_;
  RolloutPrinter printer_;
  Outage outage_;
  Clock now_ = SystemNow;
  Steady::time_point began_at_ = Steady::now();
  Doorbell doorbell_;
  std::list<SweepSource> sources_;  // After the doorbell, which their subscriptions ring.
  std::vector<WatchedRun*> all_;
};

}  // namespace

Result<ExitCode> WatchSweep(Invocation& invocation, const WatchPlan& plan, const std::stop_token& stop) {
  const Result<std::vector<Services*>> clusters = invocation.clusters();
  RETURN_IF_ERROR(clusters);
  SweepWatch watch(invocation, plan, stop);
  for (Services* services : *clusters)
    RETURN_IF_ERROR(watch.Add(services->cluster, clusters->size() > 1 ? services->name : ""));
  return watch.Follow();
}

}  // namespace runlens
