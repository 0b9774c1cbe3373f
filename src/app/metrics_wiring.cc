#include "app/metrics_wiring.h"

#include <utility>

#include "app/settings.h"

namespace runlens {

Result<Duration> ScrapeInterval(const Arguments& arguments, std::string_view key) {
  Result<Duration> interval = DurationSetting(arguments, key, kDefaultScrapeInterval);
  if (interval && *interval < 10ms) return Fail(Code::kInvalid, "--{} must be at least 10ms", key);
  return interval;
}

Result<Publishing> WirePublishing(const Arguments& settings, const std::vector<std::string_view>& endpoints) {
  EndpointOptions options{.ca_file = std::string(settings.Get("kueue-ca-file")),
                          .server_name = std::string(settings.Get("kueue-server-name")),
                          .skips_verification = settings.Has("kueue-insecure-skip-tls-verify"),
                          .token_file = std::string(settings.Get("kueue-token-file"))};
  const Result<Duration> timeout = DurationSetting(settings, "request-timeout");
  RETURN_IF_ERROR(timeout);
  if (*timeout > 0s) options.timeout = *timeout;
  Result<Curation> curation = Curation::Create(settings.GetAll("metrics-rename"), settings.GetAll("metrics-resource"),
                                               settings.Has("kueue-keep-followers"));
  RETURN_IF_ERROR(curation);
  Result<Scraper> scraper = Scraper::Create(endpoints, std::move(options), *std::move(curation));
  RETURN_IF_ERROR(scraper);
  Result<Tags> tags = Tags::Parse(settings.GetAll("metrics-tag"));
  RETURN_IF_ERROR(tags);
  const Result<Duration> interval = ScrapeInterval(settings, "metrics-interval");
  RETURN_IF_ERROR(interval);

  Publishing publishing{.scraper = *std::move(scraper), .extra_tags = *std::move(tags), .interval = *interval};
  if (!settings.Has("dogstatsd")) return publishing;
  Result<Dogstatsd> dogstatsd = Dogstatsd::Create(std::string(settings.Get("dogstatsd")));
  RETURN_IF_ERROR(dogstatsd);
  publishing.dogstatsd = *std::move(dogstatsd);
  return publishing;
}

}  // namespace runlens
