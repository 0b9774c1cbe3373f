#include "operations/change_feed.h"

#include <algorithm>
#include <utility>

namespace runlens {

void ChangeFeed::Refresh(const Snapshot& snapshot, RowMaker& maker) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> ids = std::exchange(touched_, {});
  const auto changed = version_ == 0 ? std::nullopt : snapshot.RunsChangedSince(version_);
  // One finished run can change why thousands wait, so those are looked at again at a bounded rate.
  const auto started_at = std::chrono::steady_clock::now();
  const bool sweeps = !changed || (swept_version_ != snapshot.version() && started_at >= next_sweep_at_);
  if (changed) ids.insert(ids.end(), changed->begin(), changed->end());
  if (sweeps) {
    snapshot.ForEachRun([&](const RunPtr& run) {
      if (!changed || run->lifecycle == Lifecycle::kWaiting) ids.push_back(run->id);
      return true;
    });
  }
  if (!changed) {
    for (const auto& [id, entry] : entries_) ids.push_back(id);
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  for (const std::string& id : ids) Revisit(id, snapshot, maker);
  version_ = snapshot.version();
  if (sweeps) {
    swept_version_ = version_;
    next_sweep_at_ = started_at + std::max<Duration>(1s, 20 * (std::chrono::steady_clock::now() - started_at));
  }
  ForgetOldRemovals();
}

void ChangeFeed::Touch(const std::string& run_id) {
  const std::scoped_lock lock(mutex_);
  if (entries_.contains(run_id) && std::ranges::count(touched_, run_id) == 0) touched_.push_back(run_id);
}

void ChangeFeed::Revisit(const std::string& run_id, const Snapshot& snapshot, RowMaker& maker) {
  const RunPtr run = snapshot.FindRunById(run_id);
  Entry fresh;
  if (run == nullptr && !entries_.contains(run_id)) return;
  if (run != nullptr) {
    const RunRow row = maker.Make(run);
    JsonWriter json;
    WriteRun(json, row);
    // Filters see a run's nodes and labels too.
    json.ArrayField("nodes", run->Nodes());
    for (const auto& [key, value] : run->labels()) json.Field(key, value);
    fresh.row_hash = std::hash<std::string>()(json.Take());
    if (!run->is_background) fresh.counted_in = {run->system, run->ns};
    fresh.lifecycle = run->lifecycle;
    fresh.cause = row.cause;
  }
  Entry& entry = entries_[run_id];
  Tally(entry, -1);
  Tally(fresh, 1);
  fresh.change = entry.change;
  if (fresh.row_hash != entry.row_hash) {
    changes_.erase(entry.change);
    removals_.erase(entry.change);
    fresh.change = ++last_change_;
    changes_[fresh.change] = run_id;
    if (run == nullptr) removals_[fresh.change] = run_id;
  }
  entry = std::move(fresh);
}

void ChangeFeed::Tally(const Entry& entry, std::int64_t times) {
  if (!entry.counted_in) return;
  RunCounts& counts = counts_[*entry.counted_in];
  counts.Add(entry.lifecycle, entry.cause, times);
  if (counts.by_lifecycle == RunCounts().by_lifecycle) counts_.erase(*entry.counted_in);
}

void ChangeFeed::ForgetOldRemovals() {
  constexpr std::size_t kRemovalsRemembered = 10'000;
  while (removals_.size() > kRemovalsRemembered) {
    const auto oldest = removals_.extract(removals_.begin());
    forgotten_through_ = oldest.key();
    changes_.erase(oldest.key());
    entries_.erase(oldest.mapped());
  }
}

ChangeFeed::Position ChangeFeed::Start() const {
  const std::scoped_lock lock(mutex_);
  return {.change = 0, .joined_at = last_change_};
}

bool ChangeFeed::HasLost(const Position& position) const {
  const std::scoped_lock lock(mutex_);
  return std::max(position.change, position.joined_at) < forgotten_through_;
}

std::vector<std::string> ChangeFeed::Next(Position& position, std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> ids;
  for (auto at = changes_.upper_bound(position.change); at != changes_.end() && ids.size() < most; ++at) {
    position.change = at->first;
    if (at->first > position.joined_at || !removals_.contains(at->first)) ids.push_back(at->second);
  }
  return ids;
}

RunCounts ChangeFeed::Count(const Scope& scope) const {
  const std::scoped_lock lock(mutex_);
  RunCounts total;
  for (const auto& [key, counts] : counts_) {
    if (!scope.Contains(key.first, key.second)) continue;
    for (std::size_t i = 0; i < total.by_lifecycle.size(); ++i) total.by_lifecycle.at(i) += counts.by_lifecycle.at(i);
    for (const auto& [cause, count] : counts.by_cause) total.by_cause[cause] += count;
  }
  return total;
}

}  // namespace runlens
