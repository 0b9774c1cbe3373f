#pragma once

#include <memory>

#include "base/time.h"
#include "metrics/curation.h"
#include "metrics/series.h"

namespace runlens {

// Gathers samples under Kueue's names into series under the curated ones. Not thread-safe.
class Curator {
 public:
  // `curation` must outlive it.
  Curator(const Curation& curation, Time now);
  ~Curator();

  // Fails on a series that has come before. Resources that share an ending are added up.
  Result<void> Add(const Sample& sample);
  // Call it once, last.
  Scrape Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The whole of an exposition, or an error that names the line.
Result<Scrape> ReadScrape(ByteStream& input, ExpositionFormat format, const Curation& curation, Time now);

}  // namespace runlens
