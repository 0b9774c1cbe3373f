#include "base/time.h"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <mutex>

namespace runlens {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kMaxUnixSeconds = 6'000'000'000;
constexpr std::int64_t kMaxDurationSeconds = 3'000'000'000;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The number in `text[at, at + width)`, or -1.
int Digits(std::string_view text, std::size_t at, std::size_t width) {
  if (at + width > text.size()) return -1;
  int value = 0;
  for (const char c : text.substr(at, width)) {
    if (!IsDigit(c)) return -1;
    value = (value * 10) + (c - '0');
  }
  return value;
}

// Consumes ".123456789..." from the front of `rest`.
std::optional<Duration> TakeFraction(std::string_view& rest) {
  if (!rest.starts_with('.')) return Duration::zero();
  rest.remove_prefix(1);
  if (rest.empty() || !IsDigit(rest.front())) return std::nullopt;
  std::int64_t nanoseconds = 0;
  for (std::int64_t unit = 100'000'000; !rest.empty() && IsDigit(rest.front()); unit /= 10) {
    nanoseconds += unit * (rest.front() - '0');
    rest.remove_prefix(1);
  }
  return Duration(nanoseconds);
}

std::optional<chrono::minutes> ParseZone(std::string_view zone) {
  if (zone.empty() || zone == "Z" || zone == "z") return chrono::minutes(0);
  if (zone.front() != '+' && zone.front() != '-') return std::nullopt;
  const bool has_colon = zone.size() == 6 && zone[3] == ':';
  if (!has_colon && zone.size() != 5) return std::nullopt;
  const int hours = Digits(zone, 1, 2);
  const int minutes = Digits(zone, has_colon ? 4 : 3, 2);
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  const chrono::minutes offset((hours * 60) + minutes);
  return zone.front() == '-' ? -offset : offset;
}

std::string FormatWithoutZone(Time time, int fraction_digits) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                  static_cast<unsigned>(date.day()), FormatTimeOfDay(time));
  if (fraction_digits > 0) {
    const Duration fraction = time - chrono::floor<chrono::seconds>(time);
    text += fmt::format(".{:09}", fraction.count()).substr(0, static_cast<std::size_t>(fraction_digits) + 1);
  }
  return text;
}

std::string TwoUnits(std::int64_t large, char large_unit, std::int64_t small, char small_unit) {
  if (small == 0) return fmt::format("{}{}", large, large_unit);
  return fmt::format("{}{}{}{}", large, large_unit, small, small_unit);
}

}  // namespace

Time SystemNow() { return chrono::system_clock::now(); }

Time FromUnixSeconds(std::int64_t seconds) {
  return Time(chrono::seconds(std::clamp<std::int64_t>(seconds, 0, kMaxUnixSeconds)));
}

std::int64_t ToUnixSeconds(Time time) { return chrono::floor<chrono::seconds>(time).time_since_epoch().count(); }

Duration SecondsToDuration(std::int64_t seconds) {
  return chrono::seconds(std::clamp(seconds, -kMaxDurationSeconds, kMaxDurationSeconds));
}

// By hand because every log line carries a time, and absl::ParseTime takes ten times as long.
std::optional<Time> ParseRfc3339(std::string_view text) {
  constexpr std::size_t kThroughSeconds = 19;
  if (text.size() < kThroughSeconds || text[4] != '-' || text[7] != '-' || text[13] != ':' || text[16] != ':' ||
      (text[10] != 'T' && text[10] != 't' && text[10] != ' ')) {
    return std::nullopt;
  }
  const int year = Digits(text, 0, 4);
  const int month = Digits(text, 5, 2);
  const int day = Digits(text, 8, 2);
  const int hour = Digits(text, 11, 2);
  const int minute = Digits(text, 14, 2);
  const int second = Digits(text, 17, 2);
  if (std::min({year, month, day, hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60) {
    return std::nullopt;
  }
  const chrono::year_month_day date = chrono::year(year) / month / day;
  std::string_view rest = text.substr(kThroughSeconds);
  const std::optional<Duration> fraction = TakeFraction(rest);
  const std::optional<chrono::minutes> offset = ParseZone(rest);
  if (!date.ok() || !fraction || !offset) return std::nullopt;
  const chrono::sys_seconds whole =
      chrono::sys_days(date) + chrono::hours(hour) + chrono::minutes(minute) + chrono::seconds(second) - *offset;
  const std::int64_t seconds = whole.time_since_epoch().count();
  return seconds < 0 ? Time{} : FromUnixSeconds(seconds) + *fraction;
}

std::string FormatRfc3339(Time time, int fraction_digits) { return FormatWithoutZone(time, fraction_digits) + "Z"; }

std::string FormatIso8601(Time time, int fraction_digits) {
  return FormatWithoutZone(time, fraction_digits) + "+00:00";
}

std::string FormatTimeOfDay(Time time) {
  const std::int64_t seconds = chrono::floor<chrono::seconds>(time - chrono::floor<chrono::days>(time)).count();
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

Result<Duration> ParseDuration(std::string_view text) {
  struct Unit {
    std::string_view suffix;
    double seconds;
  };
  constexpr Unit kUnits[] = {{"ns", 1e-9}, {"us", 1e-6},  {"ms", 1e-3},   {"s", 1},         {"m", 60},
                             {"h", 3600},  {"d", 86'400}, {"w", 604'800}, {"y", 31'536'000}};
  const auto refuse = [&] { return Fail(Code::kInvalid, "\"{}\" is not a duration such as 90s, 15m or 2h", text); };
  if (text.empty()) return refuse();
  double seconds = 0;
  for (std::string_view rest = text; !rest.empty();) {
    double count = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), count, std::chars_format::fixed);
    if (error != std::errc() || !(IsDigit(rest.front()) || rest.front() == '.')) return refuse();
    const bool is_bare_number = rest.size() == text.size() && end == rest.end();
    rest = std::string_view(end, rest.end());
    if (is_bare_number) {
      seconds = count;
      break;
    }
    const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return rest.starts_with(u.suffix); });
    if (unit == std::end(kUnits)) return refuse();
    rest.remove_prefix(unit->suffix.size());
    seconds += count * unit->seconds;
  }
  if (seconds > static_cast<double>(kMaxDurationSeconds)) return Fail(Code::kInvalid, "{} is too long", text);
  return chrono::round<Duration>(chrono::duration<double>(seconds));
}

std::string FormatAge(Duration age) {
  const std::int64_t seconds = std::max<std::int64_t>(chrono::floor<chrono::seconds>(age).count(), 0);
  const std::int64_t minutes = seconds / 60;
  const std::int64_t hours = minutes / 60;
  if (minutes < 2) return fmt::format("{}s", seconds);
  if (minutes < 10) return TwoUnits(minutes, 'm', seconds % 60, 's');
  if (hours < 3) return fmt::format("{}m", minutes);
  if (hours < 8) return TwoUnits(hours, 'h', minutes % 60, 'm');
  if (hours < 48) return fmt::format("{}h", hours);
  const std::int64_t days = hours / 24;
  const std::int64_t years = days / 365;
  if (years < 2) return TwoUnits(days, 'd', days < 8 ? hours % 24 : 0, 'h');
  return TwoUnits(years, 'y', years < 8 ? days % 365 : 0, 'd');
}

std::string FormatRoughly(Duration duration) {
  if (duration < 2min) return FormatAge(duration);
  if (duration < 2h) return fmt::format("{}m", duration / 1min);
  if (duration < 48h) return fmt::format("{}h", duration / 1h);
  return fmt::format("{}d", duration / 24h);
}

bool SleepFor(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any wake;
  std::unique_lock lock(mutex);
  // Capped, because a deadline that overflows lies in the past.
  wake.wait_for(lock, stop, std::min(duration, SecondsToDuration(kMaxDurationSeconds)), [] { return false; });
  return !stop.stop_requested();
}

}  // namespace runlens
