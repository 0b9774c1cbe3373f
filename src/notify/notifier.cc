#include "notify/notifier.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <utility>

#include "net/url.h"

namespace runlens {
namespace {

// Short enough to see a run that is deleted as soon as it ends.
constexpr Duration kBetweenLooks = 100ms;

Explained WithoutLog(const Explained& explained) {
  return {.run = explained.run, .verdict = explained.verdict, .at = explained.at};
}

// A link to "every address" leads nowhere.
std::string UrlForOthers(const std::string& listening_url) {
  Url url = Url::Parse(listening_url).value_or(Url());
  std::array<char, HOST_NAME_MAX + 1> name{};
  if ((url.host == "0.0.0.0" || url.host == "[::]") && gethostname(name.data(), HOST_NAME_MAX) == 0)
    url.host = name.data();
  return fmt::format("{}://{}", url.scheme, url.Authority());
}

}  // namespace

void Notifier::Start(const std::string& listening_url) {
  const std::string url = settings_.external_url.empty() ? UrlForOthers(listening_url) : settings_.external_url;
  worker_ = std::jthread([this, url](const std::stop_token& stop) { Work(url, stop); });
}

void Notifier::NoteFailure(const DiagnosedFailure& failure) {
  const std::scoped_lock lock(mutex_);
  failures_.push_back({WithoutLog(failure.explained), failure.is_new, failure.predates_start});
}

void Notifier::NoteCheck(const Explained& checked) {
  const std::scoped_lock lock(mutex_);
  checks_.push_back(WithoutLog(checked));
}

void Notifier::WriteMetrics(PrometheusWriter& out) const {
  const std::scoped_lock lock(mutex_);
  for (const Sink& sink : settings_.sinks) {
    const auto found = counts_.find(sink.name());
    const SinkCounts counts = found == counts_.end() ? SinkCounts() : found->second;
    out.Add("runlens_notifications_total", {sink.name(), "delivered"}, static_cast<double>(counts.delivered));
    out.Add("runlens_notifications_total", {sink.name(), "failed"}, static_cast<double>(counts.failed));
    out.Add("runlens_notifications_total", {sink.name(), "dropped"}, static_cast<double>(counts.dropped));
    out.Add("runlens_notifications_queued", {sink.name()}, static_cast<double>(counts.queued));
  }
}

void Notifier::HandOverNotes(EventFinder& finder) {
  std::unique_lock lock(mutex_);
  std::vector<DiagnosedFailure> failures = std::exchange(failures_, {});
  std::vector<Explained> checks = std::exchange(checks_, {});
  lock.unlock();
  for (DiagnosedFailure& failure : failures) finder.NoteFailure(std::move(failure));
  for (Explained& checked : checks) finder.NoteCheck(std::move(checked));
}

void Notifier::Work(const std::string& dashboard_url, const std::stop_token& stop) {
  while (!cluster_->IsSynced()) {
    if (!SleepFor(20ms, stop) && !cluster_->IsSynced()) return;
  }
  EventFinder finder(*cluster_, settings_.rules);
  Composer composer(*cluster_, settings_.sinks, settings_.cluster_name, dashboard_url);
  Dispatcher dispatcher(
      {cluster_, history_, &finder, &composer, settings_.sinks, settings_.rules.wanted, settings_.group_wait});
  for (bool is_last = false; !is_last; SleepFor(kBetweenLooks, stop)) {
    is_last = stop.stop_requested();
    HandOverNotes(finder);
    dispatcher.Add(finder.Look(is_last));
    if (!is_last) dispatcher.Work(stop);
    const std::scoped_lock lock(mutex_);
    counts_ = dispatcher.counts();
  }
  dispatcher.Finish();
}

}  // namespace runlens
