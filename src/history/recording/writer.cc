#include "history/recording/writer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "history/records/periods.h"
#include "history/store/reading.h"

namespace runlens {
namespace {

constexpr std::size_t kRunsInOneWrite = 500;
constexpr Duration kHeartbeatInterval = 3s;

std::set<System> SystemsWithNews(const Outbox::Delivery& delivery) {
  std::set<System> systems;
  for (const RunRecord& record : delivery.records) systems.insert(record.system);
  if (!delivery.listing) return systems;
  for (const WatchPeriod& place : delivery.listing->places) systems.insert(place.system);
  return systems;
}

}  // namespace

HistoryWriter::Outcome HistoryWriter::WriteSome(Time now, bool is_last) {
  const auto started_at = std::chrono::steady_clock::now();
  if (!unwritten_ && !outbox_->has_news() && !is_last && started_at < std::min(next_heartbeat_at_, next_removal_at_))
    return Outcome::kDone;
  const bool is_retry = unwritten_.has_value();
  const Outbox::Delivery& delivery = unwritten_ ? *unwritten_ : unwritten_.emplace(outbox_->Take(kRunsInOneWrite));
  const bool removes = started_at >= next_removal_at_;
  if (removes) cutoff_ = std::max(WholeSeconds(now - retention_), Time(1s));
  bool was_emptied = false;
  bool has_more_to_remove = false;
  const auto work = [&](Database& database) -> Result<void> {
    RETURN_IF_ERROR(Save(database, delivery, was_emptied));
    if (!removes) return {};
    return RemoveOlder(database, cutoff_).map([&](bool has_more) { has_more_to_remove = has_more; });
  };
  if (!history_->Write(SystemsWithNews(delivery), delivery.listing.has_value(), work)) return Outcome::kFailed;

  const bool has_more = delivery.has_more || is_retry || (has_more_to_remove && !is_last);
  has_saved_watches_ = !was_emptied && (has_saved_watches_ || !delivery.watches.empty());
  unwritten_.reset();
  next_heartbeat_at_ = started_at + kHeartbeatInterval;
  if (removes && !has_more_to_remove) next_removal_at_ = started_at + std::clamp<Duration>(retention_ / 10, 1s, 1h);
  if (was_emptied) return Outcome::kStoreWasEmptied;
  return has_more ? Outcome::kMoreToDo : Outcome::kDone;
}

Result<void> HistoryWriter::Save(Database& database, const Outbox::Delivery& delivery, bool& was_emptied) const {
  const Result<std::vector<WatchPeriod>> earlier = LoadWatches(database);
  RETURN_IF_ERROR(earlier);
  was_emptied = has_saved_watches_ && earlier->empty();
  for (RunRecord record : delivery.records) {
    if (record.follows_gap) record.absent_since = LastRecorded(record.system, record.ns, *earlier);
    RETURN_IF_ERROR(SaveRun(database, std::move(record)));
  }
  // The store lost its runs, so these watch periods must not be saved as recorded.
  if (was_emptied) return {};
  if (delivery.listing) RETURN_IF_ERROR(SaveListing(database, *delivery.listing, *earlier));
  for (WatchPeriod watch : delivery.watches) {
    watch.period.from = std::min(std::max(watch.period.from, cutoff_), watch.period.to);
    RETURN_IF_ERROR(SaveWatch(database, watch));
  }
  return {};
}

}  // namespace runlens
