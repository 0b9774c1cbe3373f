// Small values from objects, flags and query strings.
#include <cmath>
#include <string>

#include "base/secrets/secrets.h"
#include "base/text/quantity.h"
#include "base/text/utf8.h"
#include "base/time.h"
#include "fuzz/targets.h"
#include "model/selector.h"

namespace runlens::fuzz {

void Quantities(std::string_view input) {
  for (const std::string_view resource : {"cpu", "memory", "nvidia.com/gpu"}) {
    const std::optional<Amount> amount = ParseAmount(resource, input);
    if (!amount) continue;
    // What is printed is a quantity too, off by its last decimal at most.
    const std::optional<Amount> printed = ParseAmount(resource, FormatAmount(resource, *amount));
    Require(printed.has_value());
    const auto exact = static_cast<double>(*amount);
    Require(std::abs(static_cast<double>(*printed) - exact) <= std::abs(exact) / 10);
  }
}

void Secrets(std::string_view input) {
  const std::string masked = MaskSecrets(input);
  RequireSame(MaskSecrets(masked), masked);
  if (ValidUtf8(input) == input) RequireSame(ValidUtf8(masked), masked);
}

void Times(std::string_view input) {
  if (const std::optional<Time> time = ParseRfc3339(input)) {
    Require(ParseRfc3339(FormatRfc3339(*time, 9)) == time && ParseRfc3339(FormatIso8601(*time, 9)) == time);
    Require(!FormatAge(*time - Time(1s)).empty() && FormatTimeOfDay(*time).size() == 8);
  }
  if (const Result<Duration> duration = ParseDuration(input)) {
    // It gets added to the time of day.
    Require(*duration >= 0s && *duration <= Time::max() - FromUnixSeconds(4'000'000'000));
    Require(ParseDuration(FormatRoughly(*duration)) && ParseDuration(FormatAge(*duration)));
  }
}

void Selectors(std::string_view input) {
  const Result<Selector> selector = Selector::Parse(input);
  if (!selector) return;
  const Result<Selector> again = Selector::Parse(selector->ToString());
  RequireSame(selector->ToString(), again ? again->ToString() : again.error().message);
  Labels labels;
  labels["team"] = "vision";
  labels["rank"] = "7";
  Require(selector->Matches(labels) == again->Matches(labels));
}

}  // namespace runlens::fuzz
