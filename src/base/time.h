#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

using Duration = std::chrono::nanoseconds;
// A moment in UTC. The epoch, `Time{}`, stands for "not set".
using Time = std::chrono::sys_time<Duration>;
using Clock = std::function<Time()>;
using namespace std::chrono_literals;

inline bool IsSet(Time time) { return time != Time{}; }
Time SystemNow();

// Saturates outside the years that nanoseconds can hold, and gives "not set" before the epoch.
Time FromUnixSeconds(std::int64_t seconds);
std::int64_t ToUnixSeconds(Time time);
// Saturates at about 95 years either way, so that the result can be added to any real time.
Duration SecondsToDuration(std::int64_t seconds);

// RFC 3339 with any number of fraction digits. A missing zone means UTC, and a space may stand for the "T".
std::optional<Time> ParseRfc3339(std::string_view text);
// "2026-01-05T10:00:00Z", with `fraction_digits` (0 to 9) after the seconds.
std::string FormatRfc3339(Time time, int fraction_digits = 0);
// "2026-01-05T10:00:00+00:00", the form of times in API replies.
std::string FormatIso8601(Time time, int fraction_digits = 0);
// "10:00:00", in UTC.
std::string FormatTimeOfDay(Time time);

// "90s", "1h30m", "1.5d", "250ms" or a bare number of seconds. Never negative.
Result<Duration> ParseDuration(std::string_view text);
// As kubectl prints an age: "106s", "3m29s", "42m", "5h10m", "3d4h".
std::string FormatAge(Duration age);
// One unit only, for a sentence: "45s", "3m", "5h", "3d".
std::string FormatRoughly(Duration duration);

// Waits, and returns false at once if `stop` is requested.
bool SleepFor(Duration duration, const std::stop_token& stop);

}  // namespace runlens
