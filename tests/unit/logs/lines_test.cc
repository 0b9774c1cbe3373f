#include <gtest/gtest.h>

#include "base/window.h"
#include "logs/cursor.h"
#include "logs/message.h"
#include "logs/severity.h"

namespace runlens {
namespace {

TEST(DetectSeverity, ReadsCommonFormats) {
  const struct {
    const char* line;
    const char* want;
  } cases[] = {
      {R"({"level":"warn","msg":"ERROR budget"})", "WARNING"},
      {R"({"msg":"level","inner":{"level":"error"}, "severity" : "DEBUG"})", "DEBUG"},
      {R"({"msg":"say \"level\":\"error\""})", "UNKNOWN"},
      {R"({"level":50,"msg":"pino"})", "ERROR"},
      {R"({"levelname":"CRITICAL","message":"cut sho)", "CRITICAL"},
      {R"(ts=2026-01-05T10:00:00Z msg="level=error ERROR" level=info)", "INFO"},
      {R"(2026/01/05 10:00:00 level=warning msg=x)", "WARNING"},
      {"E0105 10:00:00.123456       1 reflector.go:1] failed", "ERROR"},
      {"F0105 10:00:00.123456       1 main.go:1] INFO gone", "CRITICAL"},
      {"[rank0]:[W105 10:00:00.123456789 socket.cpp:1] slow", "WARNING"},
      {"I2048 tokens in a batch", "UNKNOWN"},
      {"WARNING:root:disk is nearly full", "WARNING"},
      {"2026-01-05 10:00:00,123 - trainer - ERROR - lost", "ERROR"},
      {"INFO retrying after ERROR", "INFO"},
      {"[2026-01-05 10:00:00] [error] upstream", "ERROR"},
      {"2026-01-05T10:00:00Z\tinfo\tzap", "INFO"},
      {"panic: runtime error", "CRITICAL"},
      {"Traceback (most recent call last):", "ERROR"},
      {"[rank2]: torch.OutOfMemoryError: CUDA out of memory", "ERROR"},
      {"/app/x.py:12: UserWarning: slow path", "WARNING"},
      {" 40%|####      | 4/10 [00:01<00:02, 3.00it/s]", "INFO"},
      {"validation error rate 0.1", "UNKNOWN"},
      {"NCCL_DEBUG=INFO is set", "UNKNOWN"},
      {"0 ERRORS", "UNKNOWN"},
      {"", "UNKNOWN"},
  };
  for (const auto& c : cases) EXPECT_EQ(SeverityName(DetectSeverity(c.line)), c.want) << c.line;
}

TEST(CleanMessage, LeavesWhatATerminalWouldShow) {
  const struct {
    const char* name;
    const char* printed;
    const char* want;
  } cases[] = {
      {"the last frame", "\r 10%|#\r 20%|##", " 20%|##"},
      {"a bar that clears itself", "\r 20%|##\r       \r", " 20%|##"},
      {"a Windows line end", "done\r", "done"},
      {"colours and titles", "\x1b[31mred\x1b[0m\x1b]0;title\a!", "red!"},
      {"invalid UTF-8", "a\xff!", "a\xef\xbf\xbd!"},
      {"tabs and inner newlines", "a\tb\n\tc\n", "a\tb\n\tc"},
  };
  for (const auto& c : cases) EXPECT_EQ(CleanMessage(c.printed), c.want) << c.name;
}

TEST(FillRecord, SearchesALongLineBeforeCuttingIt) {
  std::string line;
  for (int i = 0; i < 20'000; ++i) line += "\xc3\xa9";
  LogRecord record;
  EXPECT_TRUE(FillRecord(record, line + "Needle", {.text = "needle"}));
  EXPECT_TRUE(record.truncated);
  EXPECT_EQ(record.message, line.substr(0, 2 * kMaxMessageCharacters));
}

TEST(ParseLogWindow, ReadsEveryFormOfTime) {
  const Time now = *ParseRfc3339("2026-01-05T10:00:00Z");
  const struct {
    const char* since;
    const char* until;
    const char* want;  // Its start, or the start of the error.
  } cases[] = {
      {"10m", "", "2026-01-05T09:50:00.0Z"},
      {"1h", "30m", "2026-01-05T08:30:00.0Z"},
      {"1767607200.5", "", "2026-01-05T10:00:00.5Z"},
      {"2026-01-04", "", "2026-01-04T00:00:00.0Z"},
      {"2026-01-04 08:30", "", "2026-01-04T08:30:00.0Z"},
      {"2026-01-04T08:30:00 02:00", "", "2026-01-04T06:30:00.0Z"},
      {"yesterday", "", "since must be"},
      {"-5m", "", "since must be"},
      {"1767607200000", "", "since must be"},
      {"", "2026-02-30", "until must be"},
      {"2026-01-05", "2026-01-04", "since (2026-01-05T00:00:00Z) must be before"},
  };
  for (const auto& c : cases) {
    const Result<LogWindow> window = ParseLogWindow(c.since, c.until, now);
    const std::string got = window ? FormatRfc3339(window->since, 1) : window.error().message;
    EXPECT_TRUE(got.starts_with(c.want)) << c.since << " gave " << got;
  }
}

TEST(LogCursor, WorksOnlyWholeAndForItsOwnQuestion) {
  const std::string text = LogCursor{Time(1s), Time(2s), "here"}.Encode("run", {.text = "a"});
  EXPECT_EQ(LogCursor::Decode(text, "run", {.text = "a"})->position, "here");
  EXPECT_FALSE(LogCursor::Decode(text, "other run", {.text = "a"}));
  EXPECT_FALSE(LogCursor::Decode(text, "run", {}));
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(LogCursor::Decode(text.substr(0, size), "run", {.text = "a"})) << size;
  }
}

}  // namespace
}  // namespace runlens
