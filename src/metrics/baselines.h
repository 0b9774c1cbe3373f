#pragma once

#include <memory>
#include <vector>

#include "metrics/series.h"

namespace runlens {

// The last good scrape of each process that answers at one address. A Service picks any of Kueue's replicas, and the
// counters of one say nothing about another's.
class Baselines {
 public:
  // Sets the increases of `scrape`, and keeps it for the next.
  std::shared_ptr<const Scrape> Advance(Scrape scrape, bool failed_in_between);

 private:
  std::vector<std::shared_ptr<const Scrape>> scrapes_;  // The newest last.
};

}  // namespace runlens
