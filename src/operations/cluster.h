#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "inventory/inventory.h"
#include "inventory/scope.h"
#include "sources/common/source.h"

namespace runlens {

// Every kind of object that bears on a run.
std::span<const Kind> RunKinds();
// Those, and what only a drain forecast needs.
std::span<const Kind> AllKinds();

// The sources, and the inventory that they fill: on demand for one command, or by watches for a server.
// Thread-safe.
class Cluster {
 public:
  // Ends a subscription when it is dropped, after which its listener is not called.
  using Subscription = std::shared_ptr<void>;

  // `home` is what a question is about when it names no namespace.
  Cluster(std::vector<std::unique_ptr<Source>> sources, Scope home);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  Scope ScopeOf(std::string_view ns) const { return ns.empty() ? home_ : Scope(ns); }
  std::span<const std::unique_ptr<Source>> sources() const { return sources_; }
  // Whether it is a recording, which never changes.
  bool IsRecorded() const { return recorded_at_.has_value(); }
  // By the cluster's clock, once a server of it has answered: this machine's can be far off.
  Time Now() const { return recorded_at_ ? *recorded_at_ : SystemNow() + ClockOffset(); }
  Snapshot TakeSnapshot() const { return inventory_.TakeSnapshot(Now()); }
  // With only what a caller may see.
  Snapshot TakeSnapshot(const Sight& sight) const;

  // Reads what has not been read yet. Does nothing once it watches. Failures show in the coverage.
  void Fetch(std::span<const Kind> kinds, const Scope& scope, const std::stop_token& stop, bool consistent = false);
  // The same for Kubernetes alone, where each kind can have namespaces of its own.
  void Fetch(const std::vector<Need>& needs, const std::stop_token& stop);

  // Keeps `kinds` current from now on, in `ns` or else at home. Call it at most once.
  void StartWatching(std::string_view ns = {}, std::span<const Kind> kinds = RunKinds(), bool consistent = false);
  bool IsWatching() const { return watching_; }
  // Whether every watched collection has been tried, and some source has answered.
  bool IsSynced() const;
  // Waits until every watched collection has been tried, whatever came of it. False if stopped first.
  bool AwaitFirstRead(const std::stop_token& stop) const;
  // While it watches, calls `listener` from other threads after each change and once a second. It must not block.
  Subscription Subscribe(std::function<void()> listener);

  // Fails, naming the source and the cause, unless some source has given one of `kinds` for `scope`.
  Result<void> CheckAnswerable(const Snapshot& snapshot, std::span<const Kind> kinds, const Scope& scope) const;
  // The `errors` of an answer that rests on `kinds`.
  std::vector<std::string> Gaps(const Snapshot& snapshot, std::span<const Kind> kinds, const Scope& scope) const;

 private:
  Duration ClockOffset() const;
  SourceRequest RequestFor(const Source& source, std::span<const Kind> kinds, const Scope& scope) const;
  void FetchFromEach(const std::function<SourceRequest(const Source&)>& request_for, const std::stop_token& stop);
  std::vector<Need> TakeUnfetched(const Source& source, std::vector<Need> needs);
  void WatchSource(Source& source, SourceRequest request);
  void Apply(std::vector<Batch> batches);

  std::vector<std::unique_ptr<Source>> sources_;
  Scope home_;
  std::optional<Time> recorded_at_;
  Inventory inventory_;

  std::mutex fetch_mutex_;
  std::vector<std::pair<const Source*, Need>> fetched_;

  std::atomic<bool> watching_ = false;
  mutable std::mutex sync_mutex_;
  mutable std::condition_variable_any first_read_;
  std::size_t sources_unread_ = 0;
  std::atomic<bool> any_read_ = false;

  std::mutex listeners_mutex_;
  std::list<std::function<void()>> listeners_;
  std::vector<std::jthread> threads_;  // Last, so that they end before what they use.
};

}  // namespace runlens
