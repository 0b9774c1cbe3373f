#include "metrics/baselines.h"

#include <algorithm>
#include <utility>

namespace runlens {

std::shared_ptr<const Scrape> Baselines::Advance(Scrape scrape, bool failed_in_between) {
  constexpr std::size_t kMostReplicas = 8;
  auto before = std::ranges::find(scrapes_, scrape.process_start, &Scrape::process_start);
  // There is one leader, so an unknown one is its successor. An unknown follower can have run for long.
  if (before == scrapes_.end() && !scrape.is_follower)
    before = std::ranges::find(scrapes_, false, &Scrape::is_follower);
  if (before != scrapes_.end()) {
    SetIncreases(scrape, **before, failed_in_between);
    scrapes_.erase(before);
  }
  if (!scrape.is_follower) std::erase_if(scrapes_, [](const auto& other) { return !other->is_follower; });
  if (scrapes_.size() == kMostReplicas) scrapes_.erase(scrapes_.begin());
  return scrapes_.emplace_back(std::make_shared<const Scrape>(std::move(scrape)));
}

}  // namespace runlens
