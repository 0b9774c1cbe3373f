#include "notify/dispatcher.h"

#include <algorithm>
#include <utility>

#include "base/notice.h"
#include "base/text/wording.h"
#include "history/identity/history_choice.h"

namespace runlens {
namespace {

constexpr std::size_t kSightingsInOneVisit = 100;
constexpr std::size_t kMostUnnoted = 20'000;
constexpr Duration kBetweenBusyVisits = 500ms;
constexpr Duration kBetweenIdleVisits = 10s;  // Only to find what another replica has left.
constexpr Duration kBetweenUpkeeps = 1min;
// By then a new server has seen again the states that go on.
constexpr Duration kForgetsAfter = 15min;
// Sending without the history can repeat what a replica sends, which is not worth it for a short outage.
constexpr Duration kWaitsForHistory = 20s;
constexpr Duration kTimeToFinish = 2s;

std::chrono::steady_clock::time_point SteadyNow() { return std::chrono::steady_clock::now(); }

Result<std::shared_ptr<HistoryStore>> WritableStore(HistoryAccess& history, const std::stop_token& stop) {
  // The recorder finds out when it is back, and this thread need not wait for a store that hangs.
  if (const std::string problem = history.problem(); !problem.empty()) return Fail(Code::kUnavailable, "{}", problem);
  const Result<HistoryAccess::Choice> choice = history.Find(stop);
  RETURN_IF_ERROR(choice);
  if (!(*choice)->is_ours) return Fail(Code::kUnavailable, "the cluster has not said which one it is");
  return (*choice)->store;
}

}  // namespace

Dispatcher::Dispatcher(Parts parts) : parts_(std::move(parts)) {}

void Dispatcher::Add(std::vector<Sighting> sightings) {
  for (Sighting& sighting : sightings) {
    if (!parts_.composer->SinksFor(*sighting.run).empty()) unnoted_.push_back({std::move(sighting)});
  }
  for (; unnoted_.size() > kMostUnnoted; unnoted_.pop_front()) {
    if (noted_in_memory_ > 0) {
      --noted_in_memory_;
      continue;
    }
    for (const Sink* sink : parts_.composer->SinksFor(*unnoted_.front().sighting.run)) ++counts_[sink->name()].dropped;
  }
}

void Dispatcher::Work(const std::stop_token& stop) {
  CollectReports();
  const bool has_history = parts_.history->place() != nullptr;
  if (has_history) VisitHistory(stop);
  const bool has_given_up =
      history_down_since_ && (phase_ != Phase::kRunning || SteadyNow() > *history_down_since_ + kWaitsForHistory);
  VisitMemory(!has_history || has_given_up);
  if (!has_history)
    unnoted_.erase(unnoted_.begin(), unnoted_.begin() + std::ptrdiff_t(std::exchange(noted_in_memory_, 0)));
}

void Dispatcher::Finish() {
  std::stop_source stopped;
  stopped.request_stop();
  phase_ = Phase::kFinishing;
  for (const Moment deadline = SteadyNow() + kTimeToFinish; SteadyNow() < deadline; SleepFor(10ms, {})) {
    Work(stopped.get_token());
    if (requests_.empty() && unnoted_.size() == noted_in_memory_) break;
  }
  phase_ = Phase::kFinished;
  cancel_.request_stop();
  for (const auto& [sink, request] : requests_) request.report.wait();
  Work(stopped.get_token());
}

std::map<std::string, SinkCounts> Dispatcher::counts() const {
  std::map<std::string, SinkCounts> counts = counts_;
  for (const Ledger* ledger : {&in_history_, &in_memory_}) {
    for (const auto& [sink, queued] : ledger->queued) counts[sink].queued += queued;
  }
  return counts;
}

void Dispatcher::CollectReports() {
  for (auto entry = requests_.begin(); entry != requests_.end();) {
    if (entry->second.report.wait_for(0s) != std::future_status::ready) {
      ++entry;
      continue;
    }
    NotificationReport report = entry->second.report.get();
    counts_[report.sink].delivered += std::ssize(report.delivered);
    counts_[report.sink].failed += std::ssize(report.failed);
    if (std::exchange(errors_[report.sink], report.error) != report.error && phase_ == Phase::kRunning) {
      if (report.error.empty()) Notice(fmt::format("notifications to {} are being delivered again", report.sink));
      if (!report.error.empty()) Warn(fmt::format("cannot notify {}: {}; trying again", report.sink, report.error));
    }
    entry->second.ledger->unsaved.push_back(std::move(report));
    entry = requests_.erase(entry);
  }
}

bool Dispatcher::IsDue(const Ledger& ledger) const {
  return !ledger.unsaved.empty() || SteadyNow() >= ledger.next_visit_at;
}

void Dispatcher::VisitHistory(const std::stop_token& stop) {
  const bool is_due = history_down_since_ ? SteadyNow() >= in_history_.next_visit_at && phase_ == Phase::kRunning
                                          : !unnoted_.empty() || IsDue(in_history_);
  if (!is_due) return;
  const std::size_t count = std::min(unnoted_.size(), kSightingsInOneVisit);
  const Result<Visit> visit = WritableStore(*parts_.history, stop).and_then([&](const auto& store) {
    return VisitLedger(*store, in_history_, 0, count);
  });
  if (!visit) {
    in_history_.next_visit_at = SteadyNow() + 1s;
    if (!history_down_since_) history_down_since_ = SteadyNow();
    return;
  }
  history_down_since_.reset();
  unnoted_.erase(unnoted_.begin(), unnoted_.begin() + std::ptrdiff_t(count));
  noted_in_memory_ -= std::min(noted_in_memory_, count);
}

void Dispatcher::VisitMemory(bool takes_sightings) {
  const std::size_t count = takes_sightings ? std::min(unnoted_.size() - noted_in_memory_, kSightingsInOneVisit) : 0;
  if (count == 0 && (memory_ == nullptr || (!IsDue(in_memory_) && phase_ == Phase::kRunning))) return;
  if (memory_ == nullptr) memory_ = HistoryStore::InMemory();
  const Result<Visit> visit = VisitLedger(*memory_, in_memory_, noted_in_memory_, count);
  if (!visit) return;
  for (const bool is_news : visit->is_news) unnoted_[noted_in_memory_++].was_queued_in_memory = is_news;
}

Result<Dispatcher::Visit> Dispatcher::VisitLedger(HistoryStore& store, Ledger& ledger, std::size_t first,
                                                  std::size_t count) {
  const bool is_upkeep_due = SteadyNow() >= ledger.next_upkeep_at;
  Visit visit;
  const Result<void> written = store.Write([&](Database& database) -> Result<void> {
    for (const NotificationReport& report : ledger.unsaved) RETURN_IF_ERROR(SaveReport(database, report, QueueTime()));
    for (std::size_t i = first; i < first + count; ++i)
      RETURN_IF_ERROR(Note(database, unnoted_[i]).map([&](bool is_news) { visit.is_news.push_back(is_news); }));
    if (is_upkeep_due) RETURN_IF_ERROR(KeepUp(database));
    return ClaimForIdleSinks(database, ledger, is_upkeep_due, visit);
  });
  RETURN_IF_ERROR(written);
  ledger.unsaved.clear();
  ledger.queued = visit.queued;
  ledger.next_visit_at = SteadyNow() + (visit.queued.empty() ? kBetweenIdleVisits : kBetweenBusyVisits);
  if (is_upkeep_due) ledger.next_upkeep_at = SteadyNow() + kBetweenUpkeeps;
  for (const auto& [sink, dropped] : visit.dropped) {
    counts_[sink].dropped += dropped;
    Warn(fmt::format("gave up on {} for {}, which has not taken them", Count(dropped, "notification"), sink));
  }
  for (auto& [sink, notifications] : visit.claims) {
    requests_[sink->name()] = {
        &ledger, std::async(std::launch::async, &Sink::Deliver, sink, std::move(notifications), cancel_.get_token())};
  }
  return visit;
}

Result<void> Dispatcher::KeepUp(Database& database) const {
  for (const RunEvent event : parts_.events)
    RETURN_IF_ERROR(WatchedSince(database, event, parts_.finder->started_at()));
  RETURN_IF_ERROR(ProlongStates(database, parts_.finder->OngoingStates()));
  if (SteadyNow() > started_at_ + kForgetsAfter) RETURN_IF_ERROR(ForgetSightings(database, parts_.cluster->Now()));
  return DropAbandoned(database, QueueTime());
}

Result<bool> Dispatcher::Note(Database& database, const Unnoted& unnoted) const {
  const Sighting& sighting = unnoted.sighting;
  Result<bool> is_news = NoteSighting(database, sighting, parts_.finder->started_at(), parts_.cluster->Now());
  if (!is_news || !*is_news || unnoted.was_queued_in_memory) return is_news;
  const Notification notification = parts_.composer->Compose(sighting);
  for (const Sink* sink : parts_.composer->SinksFor(*sighting.run))
    RETURN_IF_ERROR(QueueNotification(database, sink->name(), notification, QueueTime()));
  return true;
}

Result<void> Dispatcher::ClaimForIdleSinks(Database& database, const Ledger& ledger, bool drops_overdue,
                                           Visit& visit) const {
  Result<std::map<std::string, std::int64_t>> queued = CountQueued(database);
  RETURN_IF_ERROR(queued);
  // What is in memory dies with this process, so it gets a last try.
  const bool is_last_try = phase_ == Phase::kFinishing && &ledger == &in_memory_;
  for (const Sink& sink : parts_.sinks) {
    const std::string& name = sink.name();
    if (!queued->contains(name)) continue;
    const Result<std::int64_t> dropped =
        drops_overdue || queued->at(name) > kMostQueuedForOneSink ? DropOverdue(database, name, QueueTime()) : 0;
    RETURN_IF_ERROR(dropped);
    if (*dropped > 0) visit.dropped[name] = *dropped;
    visit.queued[name] = queued->at(name) - *dropped;
    if (requests_.contains(name) || (phase_ != Phase::kRunning && !is_last_try)) continue;
    Result<std::vector<Notification>> claimed =
        sink.format() == Sink::Format::kSlack
            ? ClaimBatch(database, name, is_last_try ? Duration::zero() : parts_.group_wait, QueueTime())
            : ClaimEach(database, name, QueueTime());
    RETURN_IF_ERROR(claimed);
    if (!claimed->empty()) visit.claims.emplace_back(&sink, *std::move(claimed));
  }
  return {};
}

}  // namespace runlens
