#include "background/metrics_publisher.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "background/object_series.h"
#include "background/topology_levels.h"
#include "base/doorbell.h"
#include "metrics/prometheus_writer.h"
#include "queues/queue_order.h"

namespace runlens {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t kMostUnsentEvents = 10'000;
// Comparing Workloads takes at most one part in this many of the time.
constexpr int kRestPerComparison = 50;

std::vector<const Workload*> AllWorkloads(const Snapshot& snapshot) {
  std::vector<const Workload*> workloads;
  snapshot.ForEachObject(Kind::kWorkload, [&](const Object& object) { workloads.push_back(As<Workload>(&object)); });
  return workloads;
}

std::vector<GoodputMeter::Subject> GoodputSubjects(const Snapshot& snapshot) {
  const QueueOrder order(snapshot);
  std::vector<GoodputMeter::Subject> subjects;
  for (const Workload* workload : AllWorkloads(snapshot)) {
    subjects.push_back({workload, order.ClusterQueueOf(*workload),
                        snapshot.Find<ResourceFlavor>({}, GoodputMeter::GpuFlavorOf(*workload))});
  }
  return subjects;
}

void AddTopology(const Snapshot& snapshot, const Tags& extra, Datagrams& batch) {
  for (const TopologyLevel& level : TopologyLevels(snapshot)) {
    Tags tags;
    tags.Add("kueue_resource_flavor", level.flavor).Add("domain", level.node_label);
    tags.Add("domain_short", level.short_label()).Add(extra);
    const auto add = [&](std::string_view state, std::int64_t domains) {
      batch.AddGauge(fmt::format("kueue.topology_domains.{}", state), static_cast<double>(domains), tags);
    };
    add("total", std::reduce(level.domains.begin(), level.domains.end()));
    for (std::size_t i = 0; i < level.domains.size(); ++i) add(TopologyLevel::kStates.at(i), level.domains.at(i));
  }
}

void WriteOutcome(const ScrapeOutcome& outcome, PrometheusWriter& out) {
  const std::string& endpoint = outcome.endpoint;
  out.Add("runlens_kueue_scrape_up", {endpoint}, outcome.scrape ? 1 : 0);
  out.Add("runlens_kueue_scrape_leader", {endpoint}, HasLeader({outcome}) ? 1 : 0);
  out.Add("runlens_kueue_scrape_duration_seconds", {endpoint}, std::chrono::duration<double>(outcome.took).count());
  if (!outcome.scrape) return;
  const Scrape& scrape = **outcome.scrape;
  out.Add("runlens_kueue_scrape_samples", {endpoint}, static_cast<double>(scrape.samples));
  out.Add("runlens_kueue_scrape_unknown_metrics", {endpoint}, static_cast<double>(scrape.unknown_metrics));
  out.AddFamilies(scrape.families, endpoint);
}

}  // namespace

MetricsPublisher::MetricsPublisher(Cluster& cluster, Publishing publishing, WorkloadReports reports)
    : cluster_(&cluster), publishing_(std::move(publishing)), reports_(std::move(reports)) {}

void MetricsPublisher::Start() {
  if (publishing_.scraper.empty() && !publishing_.dogstatsd) return;
  worker_ = std::jthread([this](const std::stop_token& stop) { Work(stop); });
}

void MetricsPublisher::Work(const std::stop_token& stop) {
  Doorbell doorbell;
  const Cluster::Subscription subscription =
      !publishing_.dogstatsd ? nullptr : cluster_->Subscribe([&] { doorbell.Ring(); });
  for (Steady::time_point due_at = Steady::now(); !stop.stop_requested();) {
    if (Steady::now() >= due_at) {
      due_at = std::max(due_at + publishing_.interval, Steady::now());
      ScrapeAndSend(stop);
    }
    if (publishing_.dogstatsd && cluster_->IsSynced()) {
      const Steady::time_point began_at = Steady::now();
      NoteEvents();
      const Steady::time_point rested_at = began_at + kRestPerComparison * (Steady::now() - began_at);
      Datagrams batch = publishing_.dogstatsd->NewBatch();
      AddEvents(batch);
      if (std::exchange(owes_object_series_, false)) AddObjectSeries(batch);
      Send(batch, stop);
      SleepFor(std::min(rested_at, due_at) - Steady::now(), stop);
    }
    doorbell.Await(due_at - Steady::now(), stop);
  }
}

void MetricsPublisher::ScrapeAndSend(const std::stop_token& stop) {
  const auto round = std::make_shared<const ScrapeRound>(publishing_.scraper.ScrapeAll(stop));
  if (stop.stop_requested()) return;
  {
    const std::scoped_lock lock(mutex_);
    round_ = round;
    scraped_at_ = Steady::now();
  }
  scrape_problems_.Report(ProblemsOf(*round));
  const bool all_answered =
      std::ranges::all_of(*round, [](const ScrapeOutcome& one) { return one.scrape.has_value(); });
  role_ = all_answered ? Role::kFollower : Role::kUnknown;
  if (round->empty() || HasLeader(*round)) role_ = Role::kLeader;
  owes_object_series_ = role_ == Role::kLeader;
  if (role_ != Role::kLeader) goodput_.Forget();
  if (!publishing_.dogstatsd) return;
  Datagrams batch = publishing_.dogstatsd->NewBatch();
  batch.AddRound(*round, publishing_.extra_tags);
  Send(batch, stop);
}

void MetricsPublisher::NoteEvents() {
  if (!reports_.events) return;
  const Snapshot snapshot = cluster_->TakeSnapshot();
  if (!IsCurrent(snapshot, Kind::kWorkload) || compared_version_ == snapshot.VersionOf(Kind::kWorkload)) return;
  compared_version_ = snapshot.VersionOf(Kind::kWorkload);
  std::vector<const Workload*> workloads = AllWorkloads(snapshot);
  if (const std::vector<std::string>& wanted = reports_.event_namespaces; !wanted.empty()) {
    std::erase_if(workloads, [&](const Workload* one) { return std::ranges::count(wanted, one->ns.view()) == 0; });
  }
  for (DatadogEvent& event : events_.Compare(workloads)) unsent_events_.push_back(std::move(event));
}

void MetricsPublisher::AddEvents(Datagrams& batch) {
  if (role_ == Role::kUnknown) {
    for (; unsent_events_.size() > kMostUnsentEvents; ++dropped_) unsent_events_.pop_front();
    return;
  }
  // Whoever scrapes the leader sends them.
  if (role_ == Role::kFollower) unsent_events_.clear();
  for (const DatadogEvent& event : std::exchange(unsent_events_, {})) batch.AddEvent(event);
}

void MetricsPublisher::AddObjectSeries(Datagrams& batch) {
  const std::shared_ptr<const ScrapeRound> round = LastRound();
  const Snapshot snapshot = cluster_->TakeSnapshot();
  batch.AddFamilies(QueueSeries(snapshot, publishing_.scraper.curation(), *round), publishing_.extra_tags);
  AddTopology(snapshot, publishing_.extra_tags, batch);
  if (reports_.goodput && IsCurrent(snapshot, Kind::kWorkload)) {
    goodput_.Poll(GoodputSubjects(snapshot), SystemNow(), publishing_.extra_tags, batch);
  } else {
    goodput_.Forget();
  }
}

void MetricsPublisher::Send(const Datagrams& batch, const std::stop_token& stop) {
  const Delivery delivery = publishing_.dogstatsd->Send(batch, publishing_.spread(), stop);
  sent_ += delivery.sent;
  dropped_ += delivery.dropped;
  if (batch.payloads().empty() || stop.stop_requested()) return;
  sink_problems_.Report(delivery.problems());
}

std::shared_ptr<const ScrapeRound> MetricsPublisher::LastRound() const {
  const std::scoped_lock lock(mutex_);
  // Only a look-up or a file that hangs can make it this late.
  if (Steady::now() - scraped_at_ < 1min + publishing_.interval + publishing_.scraper.timeout()) return round_;
  auto failed = std::make_shared<ScrapeRound>(*round_);
  for (ScrapeOutcome& outcome : *failed) outcome.scrape = Fail(Code::kUnavailable, "the next scrape is overdue");
  return failed;
}

void MetricsPublisher::Write(PrometheusWriter& out) const {
  const std::shared_ptr<const ScrapeRound> round = LastRound();
  for (const ScrapeOutcome& outcome : *round) WriteOutcome(outcome, out);
  out.AddFamilies(QueueSeries(cluster_->TakeSnapshot(), publishing_.scraper.curation(), *round), "");
  if (!publishing_.dogstatsd) return;
  out.Add("runlens_dogstatsd_messages_total", {"sent"}, static_cast<double>(sent_));
  out.Add("runlens_dogstatsd_messages_total", {"dropped"}, static_cast<double>(dropped_));
}

}  // namespace runlens
