#include "history/recording/outbox.h"

#include <algorithm>

#include "history/records/merge.h"
#include "history/store/tags.h"

namespace runlens {

void Outbox::Add(RunRecord record) {
  const std::scoped_lock lock(mutex_);
  if (listing_ && record.has_head) {
    const std::int64_t row_id = RowIdOf(record.uid);
    const auto place = std::ranges::lower_bound(listing_->row_ids, row_id);
    if (place == listing_->row_ids.end() || *place != row_id) listing_->row_ids.insert(place, row_id);
  }
  const auto [open, is_first] = open_.try_emplace({record.run_id, record.uid});
  if (is_first) {
    open->second = &records_.emplace_back(std::move(record));
  } else {
    MergeInto(*open->second, std::move(record));
  }
  // The id of a group of pods can be that of a new run next.
  if (open->second->is_deleted()) open_.erase(open);
}

void Outbox::ConfirmWatches(const std::vector<WatchPeriod>& watches, std::optional<RunListing> listing) {
  const std::scoped_lock lock(mutex_);
  if (listing) listing_ = std::move(listing);
  for (const WatchPeriod& watch : watches) {
    std::erase_if(watches_, [&](const WatchPeriod& shorter) {
      return shorter.system == watch.system && shorter.ns == watch.ns && shorter.period.from == watch.period.from;
    });
    watches_.push_back(watch);
  }
}

void Outbox::ForgetWatches() {
  const std::scoped_lock lock(mutex_);
  watches_.clear();
}

std::size_t Outbox::size() const {
  const std::scoped_lock lock(mutex_);
  return records_.size();
}

bool Outbox::has_news() const {
  const std::scoped_lock lock(mutex_);
  return !records_.empty() || listing_.has_value();
}

Outbox::Delivery Outbox::Take(std::size_t most) {
  const std::scoped_lock lock(mutex_);
  Delivery delivery;
  for (; !records_.empty() && delivery.records.size() < most; records_.pop_front()) {
    const auto open = open_.find({records_.front().run_id, records_.front().uid});
    if (open != open_.end() && open->second == &records_.front()) open_.erase(open);
    delivery.records.push_back(std::move(records_.front()));
  }
  delivery.has_more = !records_.empty();
  if (delivery.has_more) return delivery;
  delivery.listing = std::exchange(listing_, std::nullopt);
  delivery.watches = std::exchange(watches_, {});
  return delivery;
}

}  // namespace runlens
