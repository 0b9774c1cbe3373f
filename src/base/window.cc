#include "base/window.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/text/strings.h"

namespace runlens {
namespace {

// Early in 2200. A larger number is milliseconds, not seconds.
constexpr std::int64_t kLatestSeconds = 7'258'118'400;

std::optional<Time> ParseUnixSeconds(std::string_view text) {
  const std::optional<std::int64_t> seconds = ParseInteger(Before(text, "."));
  const std::optional<std::int64_t> nanoseconds = ParseInteger(fmt::format("{:0<9.9}", After(text, ".")));
  if (!seconds || !nanoseconds || *seconds > kLatestSeconds) return std::nullopt;
  return FromUnixSeconds(*seconds) + Duration(*nanoseconds);
}

std::optional<Time> ParseIso8601(std::string text) {
  constexpr std::size_t kDate = 10;
  constexpr std::size_t kThroughMinutes = 16;
  if (text.size() == kDate) text += "T00:00";
  if (text.size() >= kThroughMinutes && text[kThroughMinutes] != ':') text.insert(kThroughMinutes, ":00");
  // A "+" that was not escaped in a URL arrives as a space.
  if (const std::size_t space = text.find(' ', kThroughMinutes); space != std::string::npos) text[space] = '+';
  const std::optional<Time> time = ParseRfc3339(text);
  return time > FromUnixSeconds(kLatestSeconds) ? std::nullopt : time;
}

Result<Time> ParseMoment(std::string_view name, std::string_view text, Time base) {
  if (text.empty()) return Time{};
  std::optional<Time> time;
  if (text.find_first_not_of("0123456789.") == std::string_view::npos) {
    time = ParseUnixSeconds(text);
  } else if (const Result<Duration> ago = ParseDuration(text)) {
    time = base - *ago;
  } else {
    time = ParseIso8601(std::string(text));
  }
  // The epoch itself would read as "not set".
  if (time) return std::max(*time, Time(1ns));
  return Fail(Code::kInvalid, "{} must be a duration (10m), a time (2026-01-05T10:00:00Z) or Unix seconds, not \"{}\"",
              name, text);
}

}  // namespace

Result<LogWindow> ParseLogWindow(std::string_view since, std::string_view until, Time now) {
  const Result<Time> end = ParseMoment("until", Trim(until), now);
  RETURN_IF_ERROR(end);
  const Result<Time> start = ParseMoment("since", Trim(since), IsSet(*end) ? *end : now);
  RETURN_IF_ERROR(start);
  if (IsSet(*end) && *start >= *end) {
    return Fail(Code::kInvalid, "since ({}) must be before until ({})", FormatRfc3339(*start), FormatRfc3339(*end));
  }
  return LogWindow{*start, *end};
}

}  // namespace runlens
