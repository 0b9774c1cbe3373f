#include "operations/runs/change_feed.h"

#include <algorithm>
#include <utility>

#include "model/openrl.h"

namespace runlens {

bool ChangeFeed::Refresh(const Snapshot& snapshot, RowMaker& maker) {
  const std::scoped_lock lock(mutex_);
  auto [ids, is_whole] = cursor_.Advance(snapshot);
  ids.insert(ids.end(), touched_.begin(), touched_.end());
  touched_.clear();
  if (is_whole) {
    for (const auto& [id, entry] : entries_) ids.push_back(id);
    swept_version_ = snapshot.version();
    sweep_.reset();
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  for (const std::string& id : ids) Revisit(id, snapshot, maker);
  if (!sweep_ && swept_version_ != snapshot.version() && std::chrono::steady_clock::now() >= next_sweep_at_) {
    swept_version_ = snapshot.version();
    sweep_.emplace(Sweep{});
  }
  // Fresh changes wait for this step, and so does the inventory's writer.
  constexpr std::size_t kStepWithChanges = 16;
  constexpr std::size_t kStepAlone = 128;
  if (sweep_) ContinueSweep(ids.empty() ? kStepAlone : kStepWithChanges, snapshot, maker);
  ForgetOldRemovals();
  return sweep_.has_value();
}

void ChangeFeed::ContinueSweep(std::size_t most, const Snapshot& snapshot, RowMaker& maker) {
  constexpr int kRestPerSweep = 20;
  const auto started_at = std::chrono::steady_clock::now();
  Sweep sweep = std::exchange(sweep_, std::nullopt).value_or(Sweep{});
  const auto visit = [&](const RunPtr& run) {
    if (run->lifecycle != Lifecycle::kWaiting) return true;
    Revisit(run->id, snapshot, maker);
    if (--most == 0) sweep.after = {run->created_at, run->id};
    return most > 0;
  };
  snapshot.ForEachRun(visit, std::exchange(sweep.after, std::nullopt));
  sweep.spent += std::chrono::steady_clock::now() - started_at;
  next_sweep_at_ = started_at + std::max<Duration>(1s, kRestPerSweep * sweep.spent);
  if (sweep.after) sweep_ = std::move(sweep);
}

void ChangeFeed::Touch(const std::string& run_id) {
  const std::scoped_lock lock(mutex_);
  if (entries_.contains(run_id)) touched_.insert(run_id);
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
    if (!run->is_background) fresh.counted_in = {ListedUnder(*run), run->ns};
    fresh.lifecycle = run->lifecycle;
    fresh.cause = row.cause;
  }
  Entry& entry = EntryOf(run_id);
  Tally(entry, -1);
  Tally(fresh, 1);
  fresh.change = entry.change;
  fresh.slot = entry.slot;
  if (fresh.row_hash != entry.row_hash) {
    changes_.erase(entry.change);
    removals_.erase(entry.change);
    fresh.change = ++last_change_;
    changes_[fresh.change] = {run_id, fresh.slot};
    if (run == nullptr) removals_[fresh.change] = run_id;
  }
  entry = std::move(fresh);
}

ChangeFeed::Entry& ChangeFeed::EntryOf(const std::string& run_id) {
  const auto [found, is_new] = entries_.try_emplace(run_id);
  if (is_new) {
    found->second.slot = free_slots_.empty() ? entries_.size() - 1 : free_slots_.back();
    if (!free_slots_.empty()) free_slots_.pop_back();
  }
  return found->second;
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
    free_slots_.push_back(entries_.extract(oldest.mapped()).mapped().slot);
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

std::vector<ChangeFeed::Change> ChangeFeed::Next(Position& position, std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Change> next;
  for (auto at = changes_.upper_bound(position.change); at != changes_.end() && next.size() < most; ++at) {
    position.change = at->first;
    if (at->first > position.joined_at || !removals_.contains(at->first)) next.push_back(at->second);
  }
  return next;
}

std::optional<ChangeFeed::Change> ChangeFeed::Find(const std::string& run_id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(run_id);
  return found == entries_.end() ? std::nullopt : std::optional(Change{run_id, found->second.slot});
}

RunCounts ChangeFeed::Count(const Scope& scope, const Visibility& visibility,
                            const std::vector<std::string>& left_out) const {
  const std::scoped_lock lock(mutex_);
  RunCounts total;
  for (const auto& [key, counts] : counts_) {
    if (!scope.Contains(key.first, key.second) || !visibility.SeesRuns(key.first, key.second)) continue;
    for (std::size_t i = 0; i < total.by_lifecycle.size(); ++i) total.by_lifecycle.at(i) += counts.by_lifecycle.at(i);
    for (const auto& [cause, count] : counts.by_cause) total.by_cause[cause] += count;
  }
  for (const std::string& run_id : left_out) {
    const auto found = entries_.find(run_id);
    if (found == entries_.end()) continue;
    const Entry& entry = found->second;
    if (entry.counted_in && scope.Contains(entry.counted_in->first, entry.counted_in->second))
      total.Add(entry.lifecycle, entry.cause, -1);
  }
  return total;
}

}  // namespace runlens
