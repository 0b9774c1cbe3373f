#include "admission/queue_line.h"

#include <algorithm>
#include <utility>

#include "queues/fair_usage.h"

namespace runlens {

bool QuotaHolder::operator<(const QuotaHolder& other) const {
  if (contender->priority() != other.contender->priority()) return contender->priority() < other.contender->priority();
  if (reserved_at != other.reserved_at) return reserved_at > other.reserved_at;
  return workload->uid < other.workload->uid;
}

std::size_t QueueLine::AddFeeder(double weight, double consumed) {
  feeders_.push_back({.weight = weight, .consumed = consumed});
  return feeders_.size() - 1;
}

double QueueLine::UsageOf(std::size_t feeder) const {
  return FairUsage(feeders_[feeder].consumed, feeders_[feeder].weight);
}

void QueueLine::Enqueue(const Contender& contender, bool is_parked) {
  Feeder& feeder = feeders_[contender.feeder];
  const auto place = std::upper_bound(feeder.waiters.begin(), feeder.waiters.end(), contender.place,
                                      [](const QueueEntry& a, const Waiter& b) { return a < b.contender->place; });
  feeder.skipped = std::min<std::size_t>(feeder.skipped, place - feeder.waiters.begin());
  feeder.waiters.insert(place, {contender.workload, &contender, is_parked ? round_ : 0});
}

void QueueLine::Dequeue(const Contender& contender) {
  Feeder& feeder = feeders_[contender.feeder];
  const auto place = std::ranges::find(feeder.waiters, &contender, &Waiter::contender);
  if (std::cmp_less(place - feeder.waiters.begin(), feeder.skipped)) --feeder.skipped;
  feeder.waiters.erase(place);
  scans_.erase(&contender);
  if (favored_ == &contender) favored_ = nullptr;
}

bool QueueLine::IsRefused(const Contender& contender) const {
  return contender.demand->id < refused_in_.size() && refused_in_[contender.demand->id] == round_;
}

const Contender* QueueLine::Head() const {
  const Contender* head = nullptr;
  for (std::size_t i = 0; i < feeders_.size(); ++i) {
    const std::vector<Waiter>& waiters = feeders_[i].waiters;
    std::size_t& at = feeders_[i].skipped;
    while (at < waiters.size() && (waiters[at].parked_in == round_ || IsRefused(*waiters[at].contender))) ++at;
    if (at == waiters.size()) continue;
    const Contender* first = waiters[at].contender;
    const bool is_tied = head != nullptr && UsageOf(i) == UsageOf(head->feeder);
    if (head == nullptr || (is_tied ? first->place < head->place : UsageOf(i) < UsageOf(head->feeder))) head = first;
  }
  const bool is_favored = head != nullptr && favored_ != nullptr && !IsRefused(*favored_) &&
                          UsageOf(favored_->feeder) <= UsageOf(head->feeder);
  return is_favored ? favored_ : head;
}

void QueueLine::Park(const Contender& contender) {
  const std::size_t id = contender.demand->id;
  if (id >= refused_in_.size()) refused_in_.resize(id + 1);
  refused_in_[id] = round_;
  scans_.erase(&contender);
}

void QueueLine::UnparkAll() {
  ++round_;
  for (Feeder& feeder : feeders_) feeder.skipped = 0;
}

FlavorScan QueueLine::ScanOf(const Contender& contender) const {
  const auto found = scans_.find(&contender);
  return found == scans_.end() ? FlavorScan() : found->second;
}

void QueueLine::SetScan(const Contender& contender, FlavorScan scan) {
  if (scan.empty()) {
    scans_.erase(&contender);
  } else {
    scans_[&contender] = std::move(scan);
  }
}

std::vector<const Contender*> QueueLine::Waiters() const {
  std::vector<const Contender*> all;
  for (const Feeder& feeder : feeders_) {
    for (const Waiter& waiter : feeder.waiters) all.push_back(waiter.contender);
  }
  return all;
}

const Contender* QueueLine::FindWaiter(const Workload& workload) const {
  for (const Feeder& feeder : feeders_) {
    for (const Waiter& waiter : feeder.waiters) {
      if (waiter.workload == &workload) return waiter.contender;
    }
  }
  return nullptr;
}

void QueueLine::Hold(const QuotaHolder& holder) {
  const bool is_first = holders_.empty() || holder < holders_.back();
  holders_.insert(is_first ? holders_.end() : std::upper_bound(holders_.rbegin(), holders_.rend(), holder).base(),
                  holder);
}

void QueueLine::Drop(const QuotaHolder& holder) { holders_.erase(holders_.begin() + (&holder - holders_.data())); }

const QuotaHolder* QueueLine::FindHolder(const Workload& workload) const {
  for (const QuotaHolder& holder : holders_) {
    if (holder.workload == &workload) return &holder;
  }
  return nullptr;
}

}  // namespace runlens
