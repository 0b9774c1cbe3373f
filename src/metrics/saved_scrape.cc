#include "metrics/saved_scrape.h"

#include <utility>

#include "base/io/kubectl_text.h"
#include "base/io/metered_stream.h"
#include "base/text/strings.h"

namespace runlens {

Result<Scrape> ReadSavedScrape(std::unique_ptr<ByteStream> text, const Curation& curation, Time now) {
  Result<std::string> head = ReadAtLeast(*text, std::size_t{64} << 10U).and_then(WithoutChatter);
  RETURN_IF_ERROR(head);
  const bool looks_like_metrics = Contains(*head, "# TYPE") || Contains(*head, "# HELP");
  // The parser counts whole lines, so it would wait for ever for the end of an endless one.
  MeteredStream limited(Prepend(*std::move(head), std::move(text)), [total = 0UL](std::size_t bytes) mutable {
    total += bytes;
    return CheckScrapeSize(total);
  });
  Result<Scrape> scrape = ReadScrape(limited, ExpositionFormat::kEither, curation, now);
  if (!scrape && !looks_like_metrics) {
    scrape.error().message += "; save Kueue's metrics with: curl -sk --oauth2-bearer TOKEN https://HOST:8443/metrics";
  }
  return scrape;
}

}  // namespace runlens
