#pragma once

#include <memory>

#include "metrics/curator.h"

namespace runlens {

// ReadScrape for a file, which can have kubectl's warnings at its top, or be something else altogether.
Result<Scrape> ReadSavedScrape(std::unique_ptr<ByteStream> text, const Curation& curation, Time now);

}  // namespace runlens
