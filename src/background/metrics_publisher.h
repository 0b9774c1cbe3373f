#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "cluster/cluster.h"
#include "metrics/goodput.h"
#include "metrics/lasting_problems.h"
#include "metrics/publishing.h"
#include "metrics/workload_events.h"

namespace runlens {

class PrometheusWriter;

struct WorkloadReports {
  bool events = true;
  bool goodput = true;
  std::vector<std::string> event_namespaces;  // Empty for all.
};

// Scrapes Kueue on an interval, and sends that and what the cluster's objects tell to DogStatsD. It does so on a
// thread of its own, so that neither Kueue nor the sink can hold up a request.
class MetricsPublisher {
 public:
  // `cluster` must outlive it.
  MetricsPublisher(Cluster& cluster, Publishing publishing, WorkloadReports reports);

  void Start();
  // The curated series, and the figures of scraping and sending. Thread-safe.
  void Write(PrometheusWriter& out) const;

 private:
  // Whether what the objects tell is sent, by what came of the last scrape.
  enum class Role : std::uint8_t { kUnknown, kLeader, kFollower };

  void Work(const std::stop_token& stop);
  void ScrapeAndSend(const std::stop_token& stop);
  void NoteEvents();
  void AddEvents(Datagrams& batch);
  void AddObjectSeries(Datagrams& batch);
  void Send(const Datagrams& batch, const std::stop_token& stop);
  // Once the next is long overdue, it counts as failed.
  std::shared_ptr<const ScrapeRound> LastRound() const;

  Cluster* cluster_;
  Publishing publishing_;
  WorkloadReports reports_;

  // The worker's alone.
  Role role_ = Role::kUnknown;
  bool owes_object_series_ = false;
  std::optional<std::uint64_t> compared_version_;
  WorkloadEvents events_;
  std::deque<DatadogEvent> unsent_events_;
  GoodputMeter goodput_;
  LastingProblems scrape_problems_{"Kueue's metrics are being scraped again"};
  LastingProblems sink_problems_{"DogStatsD takes metrics again"};

  std::atomic<std::int64_t> sent_ = 0;
  std::atomic<std::int64_t> dropped_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<const ScrapeRound> round_ = std::make_shared<ScrapeRound>();
  std::chrono::steady_clock::time_point scraped_at_;
  std::jthread worker_;  // Last, so that it ends before what it uses.
};

}  // namespace runlens
