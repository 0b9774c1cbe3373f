#include "base/time.h"

#include <gtest/gtest.h>

#include <thread>

namespace runlens {
namespace {

constexpr Time kTen(1'767'607'200s);  // 2026-01-05T10:00:00Z

TEST(ParseRfc3339, ReadsWhatServersAndPeopleWrite) {
  const struct {
    const char* text;
    std::optional<Time> want;
  } cases[] = {
      {"2026-01-05T10:00:00Z", kTen},
      {"2026-01-05 10:00:00", kTen},
      {"2026-01-05t10:00:00z", kTen},
      {"2026-01-05T15:30:00+05:30", kTen},
      {"2026-01-04T23:00:00-1100", kTen},
      {"2026-01-05T10:00:00.5Z", kTen + 500ms},
      {"2026-01-05T10:00:00.123456789999Z", kTen + 123'456'789ns},
      {"2026-01-05T09:59:60Z", kTen},
      {"2024-02-29T00:00:00Z", Time(1'709'164'800s)},
      {"0001-01-01T00:00:00Z", Time{}},  // Go's zero time.
      {"9999-12-31T23:59:59Z", FromUnixSeconds(INT64_MAX)},
      {"2026-02-29T00:00:00Z", std::nullopt},
      {"2026-13-01T00:00:00Z", std::nullopt},
      {"2026-01-05T24:00:00Z", std::nullopt},
      {"2026-01-05T10:00:00.Z", std::nullopt},
      {"2026-01-05T10:00:00+5", std::nullopt},
      {"2026-01-05T10:00:00Z later", std::nullopt},
      {"2026-01-05", std::nullopt},
      {"", std::nullopt},
  };
  for (const auto& c : cases) EXPECT_EQ(ParseRfc3339(c.text), c.want) << c.text;
}

TEST(FormatTime, CutsTheFractionWithoutRounding) {
  EXPECT_EQ(FormatRfc3339(kTen + 999ms), "2026-01-05T10:00:00Z");
  EXPECT_EQ(FormatRfc3339(kTen + 1'999'999ns, 3), "2026-01-05T10:00:00.001Z");
  EXPECT_EQ(FormatIso8601(kTen), "2026-01-05T10:00:00+00:00");
  EXPECT_EQ(FormatTimeOfDay(kTen + 13h + 59min + 59s), "23:59:59");
}

TEST(ParseDuration, ReadsUnitsAndBareSeconds) {
  const struct {
    const char* text;
    Duration want;
  } cases[] = {{"90s", 90s}, {"1h30m", 90min}, {"1.5d", 36h}, {"250ms", 250ms},    {"1w", 168h},
               {"45", 45s},  {".5", 500ms},    {"0", 0s},     {"2y10d", 24h * 740}};
  for (const auto& c : cases) EXPECT_EQ(ParseDuration(c.text).value_or(-1s), c.want) << c.text;
  for (const char* text : {"", "-5s", "5x", "h", "1h30", "1e3", "inf", "nan", "5 m", "99999w"}) {
    EXPECT_FALSE(ParseDuration(text)) << text;
  }
}

TEST(FormatAge, AgreesWithKubectl) {
  const struct {
    Duration age;
    const char* want;
  } cases[] = {{-3s, "0s"},          {119s, "119s"},      {120s, "2m"},         {209s, "3m29s"},
               {179min, "179m"},     {310min, "5h10m"},   {47h, "47h"},         {76h, "3d4h"},
               {24h * 8 + 5h, "8d"}, {24h * 729, "729d"}, {24h * 740, "2y10d"}, {24h * 3000, "8y"}};
  for (const auto& c : cases) EXPECT_EQ(FormatAge(c.age), c.want);
}

TEST(FormatRoughly, UsesOneUnit) {
  EXPECT_EQ(FormatRoughly(45s), "45s");
  EXPECT_EQ(FormatRoughly(209s), "3m");
  EXPECT_EQ(FormatRoughly(310min), "5h");
  EXPECT_EQ(FormatRoughly(76h), "3d");
}

TEST(SleepFor, EndsOnlyWhenItsTimeIsUpOrItIsStopped) {
  EXPECT_TRUE(SleepFor(1ms, {}));
  const std::stop_source source;
  const std::jthread stopper([source = source] {
    std::this_thread::sleep_for(20ms);
    source.request_stop();
  });
  EXPECT_FALSE(SleepFor(Duration::max(), source.get_token()));
}

}  // namespace
}  // namespace runlens
