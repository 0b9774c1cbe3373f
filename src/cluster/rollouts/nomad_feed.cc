#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "base/notice.h"
#include "base/parallel.h"
#include "cluster/rollouts/rollout_feed.h"
#include "logs/stores.h"
#include "rollout/nomad_rollout.h"
#include "sources/nomad/job_reader.h"

namespace runlens {
namespace {

// Nomad tells nobody when a check's result changes.
constexpr Duration kPollWhileUnjudged = 1s;
constexpr Duration kPollOtherwise = 15s;
constexpr Duration kPollWithoutNews = 500ms;
constexpr Duration kLeastBetweenReads = 100ms;
// A task's last words reach its log a moment after the exit is known.
constexpr Duration kAfterExit = 300ms;
// A port that refuses connections is normal while a task starts.
constexpr Duration kTimeToListen = 5s;
constexpr std::size_t kMostAllocationsChecked = 8;

bool IsUnjudged(const Allocation& allocation) {
  return allocation.is_live() && allocation.phase == Pod::Phase::kRunning && allocation.healthy != true;
}

class NomadFeed : public RolloutFeed {
 public:
  NomadFeed(NomadClientPtr client, const Text& ns, const Text& job, std::optional<NomadEvaluation> evaluation,
            Duration settle)
      : client_(std::move(client)),
        logs_(MakeNomadStore(client_)),
        reader_(*client_, ns.str(), job.str()),
        evaluation_(std::move(evaluation)),
        ns_(ns),
        job_(job),
        settling_(settle) {}

  Result<Rollout> Look(const std::stop_token& stop) override {
    Result<Rollout> rollout = LookOnce(stop);
    is_failing_ = !rollout;
    if (!rollout) return Wrap(rollout.error(), "{}: read job {}", client_->Describe(), job_);
    return rollout;
  }

  void AwaitChange(Duration longest, const std::stop_token& stop) override {
    if (!listener_.joinable())
      listener_ = std::jthread([this, what = reader_.Subscription()](auto s) { Listen(what, s); });
    longest = std::min(longest, has_unjudged_ ? kPollWhileUnjudged : kPollOtherwise) - kLeastBetweenReads;
    // To Nomad, a wait of 0ms is one of five minutes.
    if (!SleepFor(kLeastBetweenReads, stop) || longest < 1ms) return;
    if (stream_ == Stream::kDenied && !is_failing_) {
      static_cast<void>(AwaitNewer(*client_, reader_.queries(), longest, stop));  // The next look finds out.
      return;
    }
    const bool has_news = stream_ == Stream::kOpen && !is_failing_;
    doorbell_.Await(has_news ? longest : std::min(longest, kPollWithoutNews), stop);
  }

 private:
  enum class Stream : std::uint8_t { kClosed, kOpen, kDenied };

  Time Now() const { return SystemNow() + client_->clock().offset().value_or(0s); }

  // Events only say when to look: what they hold can be replayed, or have gaps.
  void Listen(EventSubscription subscription, const std::stop_token& stop) {
    subscription.stop = stop;
    while (!stop.stop_requested()) {
      const Result<void> outcome = StreamEvents(*client_, subscription, [&](const Json::Array& events) {
        if (stream_.exchange(Stream::kOpen) != Stream::kOpen || !events.empty()) doorbell_.Ring();
        return true;
      });
      const bool is_denied = !outcome && outcome.error().code == Code::kForbidden;
      stream_ = is_denied ? Stream::kDenied : Stream::kClosed;
      doorbell_.Ring();
      SleepFor(is_denied ? Duration(1min) : Duration(1s), stop);
    }
  }

  Result<Rollout> LookOnce(const std::stop_token& stop) {
    const Result<JobRecord> record = reader_.Read(stop);
    RETURN_IF_ERROR(record);
    ReadChecks(*record, stop);
    settling_.SetTime(Now());
    if (!release_ && evaluation_) release_ = ReleaseOf(*evaluation_, *record);
    if (!release_) release_ = record->versions.empty() ? NomadRelease{ns_, job_} : LatestRelease(*record, settling_);
    evidence_.read_log = [&](const AllocationPtr& allocation, const Text& task) {
      return ReadLog(allocation, task, stop);
    };
    return RolloutOf(*release_, *record, evidence_, settling_);
  }

  // Nomad drops an allocation's checks when it stops, which a revert does at once.
  void ReadChecks(const JobRecord& record, const std::stop_token& stop) {
    std::vector<const Allocation*> unjudged;
    for (const AllocationPtr& allocation : record.allocations) {
      if (allocation->healthy == true) evidence_.failing_checks.erase(allocation->uid);
      const bool has_room = unjudged.size() < kMostAllocationsChecked;
      if (has_room && IsUnjudged(*allocation) && !record.versions.back().is_batch())
        unjudged.push_back(allocation.get());
    }
    has_unjudged_ = !unjudged.empty();
    std::vector<Result<std::optional<FailingCheck>>> checks(unjudged.size());
    ForEachInParallel(unjudged.size(), unjudged.size(),
                      [&](std::size_t i) { checks[i] = ReadFailingCheck(*client_, *unjudged[i], stop); });
    for (std::size_t i = 0; i < unjudged.size(); ++i) {
      if (checks[i]) KeepCheck(*unjudged[i], *checks[i]);
    }
  }

  void KeepCheck(const Allocation& allocation, const std::optional<FailingCheck>& check) {
    std::map<Text, FailingCheck>& kept = evidence_.failing_checks;
    if (!check) {
      if (!allocation.healthy) kept.erase(allocation.uid);
      return;
    }
    const bool has_had_time = allocation.healthy == false || allocation.started_at + kTimeToListen < Now();
    if (check->status_code != 0 || (has_had_time && !kept.contains(allocation.uid))) kept[allocation.uid] = *check;
  }

  std::optional<LogFinding> ReadLog(const AllocationPtr& allocation, const Text& task, const std::stop_token& stop) {
    const ContainerStatus* status = allocation->FindStatus(task);
    const Time exited_at =
        status == nullptr ? Time{} : std::max(status->state.finished_at, status->previous.finished_at);
    auto& [read_for, finding] = findings_[{allocation->uid, task}];
    if (read_for == exited_at && finding) return finding;
    SleepFor(std::clamp<Duration>(exited_at + kAfterExit - Now(), 0s, kAfterExit), stop);
    const auto tail = logs_->Tail({.pod = allocation, .container = task.str(), .stop = stop});
    if (!tail) {
      if (!stop.stop_requested() && !std::exchange(has_warned_, true)) Warn(tail.error().message);
      return finding;
    }
    std::vector<PrintedLine> lines;
    lines.reserve(tail->size());
    for (const TailLine& line : *tail) lines.push_back({line.time, line.text});
    read_for = exited_at;
    return finding = ReadFailure(lines);
  }

  NomadClientPtr client_;
  LogStorePtr logs_;
  JobReader reader_;
  std::optional<NomadEvaluation> evaluation_;
  Text ns_;
  Text job_;
  Settling settling_;
  std::optional<NomadRelease> release_;
  NomadEvidence evidence_;
  std::map<std::pair<Text, Text>, std::pair<Time, std::optional<LogFinding>>> findings_;  // By allocation and task.
  bool has_unjudged_ = false;
  bool is_failing_ = false;
  bool has_warned_ = false;
  std::atomic<Stream> stream_ = Stream::kClosed;
  Doorbell doorbell_;
  std::jthread listener_;  // Last, so that it ends before what it uses.
};

}  // namespace

Result<RolloutFeedPtr> FeedOfEvaluation(const NomadClientPtr& nomad, std::string_view id, std::string_view ns,
                                        Duration settle, const std::stop_token& stop) {
  const auto evaluation = FindEvaluation(*nomad, id, ns.empty() ? nomad->DefaultNamespace() : std::string(ns), stop);
  if (!evaluation) return Wrap(evaluation.error(), "{}", nomad->Describe());
  return std::make_unique<NomadFeed>(nomad, evaluation->ns, evaluation->job, *evaluation, settle);
}

Result<RolloutFeedPtr> FeedOfNomadJob(const NomadClientPtr& nomad, const std::string& ns, const std::string& job,
                                      Duration settle, const std::stop_token& stop) {
  const Result<NomadJob> found = ReadJob(*nomad, ns, job, stop);
  if (!found) return Wrap(found.error(), "{}: read job {}", nomad->Describe(), job);
  if (!found->is_template) return std::make_unique<NomadFeed>(nomad, ns, job, std::nullopt, settle);
  const Result<std::string> child = FindNewestChild(*nomad, *found, stop);
  if (!child) return Wrap(child.error(), "{}: list the children of job {}", nomad->Describe(), job);
  if (child->empty()) {
    return Fail(Code::kInvalid, "{} is a periodic or parameterized job that has not started anything yet", job);
  }
  return std::make_unique<NomadFeed>(nomad, ns, *child, std::nullopt, settle);
}

}  // namespace runlens
