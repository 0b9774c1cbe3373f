#pragma once

#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "metrics/prometheus_writer.h"
#include "notify/dispatcher.h"

namespace runlens {

struct NotifySettings {
  std::vector<Sink> sinks;
  EventRules rules;
  Duration group_wait = 15s;  // How long a message to Slack waits for another event like its own.
  std::string cluster_name;   // Empty unless there are several.
  std::string external_url;   // Of the dashboard, without a last slash. Empty for the address that it listens on.
};

// Tells the sinks what happens to the runs of one cluster, from a thread of its own. Thread-safe.
class Notifier {
 public:
  // `cluster` and `history` must outlive it.
  Notifier(Cluster& cluster, HistoryAccess& history, NotifySettings settings)
      : cluster_(&cluster), history_(&history), settings_(std::move(settings)) {}

  // Call it once, when the server listens.
  void Start(const std::string& listening_url);
  // Listeners for the FailureDiagnoser and the ActivityChecker. They do not block.
  void NoteFailure(const DiagnosedFailure& failure);
  void NoteCheck(const Explained& checked);
  void WriteMetrics(PrometheusWriter& out) const;

 private:
  void Work(const std::string& dashboard_url, const std::stop_token& stop);
  void HandOverNotes(EventFinder& finder);

  Cluster* cluster_;
  HistoryAccess* history_;
  NotifySettings settings_;
  mutable std::mutex mutex_;
  std::vector<DiagnosedFailure> failures_;
  std::vector<Explained> checks_;
  std::map<std::string, SinkCounts> counts_;
  std::jthread worker_;
};

}  // namespace runlens
