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

#include "activity/limits.h"
#include "cluster/diagnoses.h"
#include "inventory/inventory.h"
#include "inventory/scope.h"
#include "sources/common/source.h"

namespace runlens {

class GpuStore;
class KeptOutlooks;
class KubernetesClient;
class LogStore;
class NomadClient;

// Every kind of object that bears on a run.
std::span<const Kind> RunKinds();
// Those, and what only some answers need.
std::span<const Kind> AllKinds();

struct ClusterParts {
  std::vector<std::unique_ptr<Source>> sources;
  Scope home{""};                                // What a question is about when it names no namespace.
  std::shared_ptr<KubernetesClient> kubernetes;  // Null unless a live cluster is among the sources.
  std::shared_ptr<const NomadClient> nomad;      // The same for Nomad.
  std::shared_ptr<const LogStore> logs;
  std::shared_ptr<const LogStore> nomad_logs;
  ActivityLimits activity_limits;
  std::shared_ptr<const GpuStore> gpu_metrics;
  Clock clock = SystemNow;            // This machine's.
  std::function<void()> after_lists;  // Optional. Called between a fetch's reads and its join, where memory peaks.
};

// One cluster: its sources, its stores, and the inventory that the sources fill, on demand for one command or by
// watches for a server. It shares nothing with another. Thread-safe.
class Cluster {
 public:
  // Ends a subscription when it is dropped, after which its listener is not called.
  using Subscription = std::shared_ptr<void>;

  explicit Cluster(ClusterParts parts);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  Scope ScopeOf(std::string_view ns) const { return ns.empty() ? parts_.home : Scope(ns); }
  std::span<const std::unique_ptr<Source>> sources() const { return parts_.sources; }
  const std::shared_ptr<KubernetesClient>& kubernetes() const { return parts_.kubernetes; }
  const std::shared_ptr<const NomadClient>& nomad() const { return parts_.nomad; }
  const std::shared_ptr<const LogStore>& LogsOf(System system) const {
    return system == System::kNomad ? parts_.nomad_logs : parts_.logs;
  }
  const ActivityLimits& activity_limits() const { return parts_.activity_limits; }
  const std::shared_ptr<const GpuStore>& gpu_metrics() const { return parts_.gpu_metrics; }
  // What logs have told, so that each is read once.
  Diagnoses& diagnoses() { return diagnoses_; }
  ExitBlames& exit_blames() { return exit_blames_; }
  const std::shared_ptr<KeptOutlooks>& outlooks() const { return outlooks_; }
  // Whether it is a recording, which never changes.
  bool IsRecorded() const { return recorded_at_.has_value(); }
  // By the cluster's clock, once a server of it has answered: this machine's can be far off.
  Time Now() const { return recorded_at_ ? *recorded_at_ : parts_.clock() + ClockOffset(); }
  Snapshot TakeSnapshot() const { return inventory_.TakeSnapshot(Now()); }
  // With only what a caller may see.
  Snapshot TakeSnapshot(const Visibility& visibility) const;

  // Reads what has not been read yet. Does nothing once it watches. Failures show in the coverage.
  void Fetch(std::span<const Kind> kinds, const Scope& scope, const std::stop_token& stop, bool consistent = false);
  // The same, by a question that may go on to fetch `likely_next`, which a source can then ask for at once.
  void FetchFirst(std::span<const Kind> kinds, const Scope& scope, std::span<const Kind> likely_next,
                  const std::stop_token& stop);
  // The same for Kubernetes alone, where each kind can have namespaces of its own.
  void Fetch(const std::vector<Need>& needs, const std::stop_token& stop);

  // Keeps `kinds` current from now on, in `ns` or else at home. Call it at most once.
  void StartWatching(std::string_view ns = {}, std::span<const Kind> kinds = RunKinds(), bool consistent = false);
  bool IsWatching() const { return watching_; }
  // Whether it watches, every watched collection has been tried, and some source has answered.
  bool IsSynced() const;
  // Waits until every watched collection has been tried, whatever came of it. False if stopped first.
  bool AwaitFirstRead(const std::stop_token& stop) const;
  // While it watches, calls `listener` from other threads: after each change, on being synced, and once a second.
  // It must not block.
  Subscription Subscribe(std::function<void()> listener);

  // Fails, naming the source and the cause, unless some source has given one of `kinds` for `scope`.
  Result<void> CheckAnswerable(const Snapshot& snapshot, std::span<const Kind> kinds, const Scope& scope) const;
  // The `errors` of an answer that rests on `kinds`.
  std::vector<std::string> Gaps(const Snapshot& snapshot, std::span<const Kind> kinds, const Scope& scope) const;
  // Those of the overlays alone. Their workers are still seen while their records cannot be read.
  std::vector<std::string> GapsOfOverlays(const Visibility& visibility) const;

 private:
  Time NowForGaps(const Snapshot& snapshot) const;
  std::vector<std::string> NamespacesOfWorkers(System host, const Scope& scope) const;
  Duration ClockOffset() const;
  SourceRequest RequestFor(const Source& source, std::span<const Kind> kinds, const Scope& scope) const;
  void FetchFromEach(const std::function<SourceRequest(const Source&)>& request_for, const std::stop_token& stop);
  std::vector<Need> TakeUnfetched(const Source& source, std::vector<Need> needs);
  void WatchSource(Source& source, SourceRequest request);
  void Apply(std::vector<Batch> batches);
  void TellListeners();

  ClusterParts parts_;
  std::optional<Time> recorded_at_;
  Inventory inventory_;
  Diagnoses diagnoses_;
  ExitBlames exit_blames_;
  std::shared_ptr<KeptOutlooks> outlooks_;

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
