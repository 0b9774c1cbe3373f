#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "history/identity/history_access.h"
#include "history/store/store.h"
#include "notify/composer.h"
#include "notify/event_finder.h"

namespace runlens {

struct SinkCounts {
  std::int64_t delivered = 0;
  std::int64_t failed = 0;  // Attempts, which are repeated.
  std::int64_t dropped = 0;
  std::int64_t queued = 0;
};

// Takes sightings through a ledger to the sinks. The ledger is in the history; without one, or while that is down, it
// is in memory. Each sink is sent to on a thread of its own. Not thread-safe.
class Dispatcher {
 public:
  struct Parts {
    Cluster* cluster;
    HistoryAccess* history;
    const EventFinder* finder;
    Composer* composer;
    std::span<const Sink> sinks;
    std::set<RunEvent> events;
    Duration group_wait;
  };

  // All of `parts` must outlive it.
  explicit Dispatcher(Parts parts);

  void Add(std::vector<Sighting> sightings);
  // Does what is due. It can wait for the history, but never for a sink.
  void Work(const std::stop_token& stop);
  // Gives the requests that are under way a moment, and then leaves the rest to the next server.
  void Finish();
  // By the sink's name.
  std::map<std::string, SinkCounts> counts() const;

 private:
  using Moment = std::chrono::steady_clock::time_point;
  enum class Phase : std::uint8_t { kRunning, kFinishing, kFinished };
  struct Ledger {
    std::vector<NotificationReport> unsaved;
    std::map<std::string, std::int64_t> queued;
    Moment next_visit_at;
    Moment next_upkeep_at;
  };
  struct Unnoted {
    Sighting sighting;
    bool was_queued_in_memory = false;
  };
  struct Request {
    Ledger* ledger;
    std::future<NotificationReport> report;
  };
  // What one transaction did, which counts only once it is committed.
  struct Visit {
    std::vector<bool> is_news;
    std::map<std::string, std::int64_t> queued;
    std::map<std::string, std::int64_t> dropped;
    std::vector<std::pair<const Sink*, std::vector<Notification>>> claims;
  };

  void CollectReports();
  void VisitHistory(const std::stop_token& stop);
  void VisitMemory(bool takes_sightings);
  // Notes those of `unnoted_` from `first` on, up to `count`.
  Result<Visit> VisitLedger(HistoryStore& store, Ledger& ledger, std::size_t first, std::size_t count);
  Result<void> KeepUp(Database& database) const;
  Result<bool> Note(Database& database, const Unnoted& unnoted) const;
  Result<void> ClaimForIdleSinks(Database& database, const Ledger& ledger, bool drops_overdue, Visit& visit) const;
  bool IsDue(const Ledger& ledger) const;
  // A recording's clock stands still, and retries must not.
  Time QueueTime() const { return parts_.cluster->IsRecorded() ? SystemNow() : parts_.cluster->Now(); }

  Parts parts_;
  Moment started_at_ = std::chrono::steady_clock::now();
  Phase phase_ = Phase::kRunning;
  Ledger in_history_;
  Ledger in_memory_;
  std::shared_ptr<HistoryStore> memory_;  // Null until it is needed.
  std::optional<Moment> history_down_since_;
  std::deque<Unnoted> unnoted_;      // What the history has yet to hear of.
  std::size_t noted_in_memory_ = 0;  // So many of the first of those.
  std::map<std::string, SinkCounts> counts_;
  std::map<std::string, std::string> errors_;  // By sink, while it fails.
  std::stop_source cancel_;
  std::map<std::string, Request> requests_;  // By sink. Last, so that they end before what they use.
};

}  // namespace runlens
