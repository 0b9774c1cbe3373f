#include "logs/archives/archive_reader.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace runlens {
namespace {

class ListArchive : public LogArchive {
 public:
  std::string Name() const override { return "list"; }
  Pace pace() const override { return {.poll = 0s, .delay = 1s, .lines_read_again = 20}; }

  Result<ArchiveStep> Step(const ArchiveScan& scan, const EntrySink& sink) const override {
    for (const ArchiveEntry& entry : entries_) {
      if (entry.time >= scan.since && entry.time <= scan.until) sink(entry);
    }
    return ArchiveStep{};
  }

  void Add(Time time, std::string text) {
    entries_.push_back({.time = time, .serial = entries_.size(), .origin = {"team", "train"}, .text = std::move(text)});
    std::ranges::stable_sort(entries_, {}, &ArchiveEntry::time);
  }

 private:
  std::vector<ArchiveEntry> entries_;
};

TEST(ReadArchive, FollowsALineThatArrivesMinutesLateAndRepeatsNone) {
  ListArchive archive;
  Time now(1h);
  FollowState state{.selector = {.ns = "team", .patterns = {{"train"}}, .not_before = now}};
  const auto reader =
      ReadArchive(archive, {.selector = state.selector, .clock = [&] { return now; }}, [&] { return state; });
  std::vector<std::string> want;
  std::vector<std::string> got;
  for (int round = 0;; ++round) {
    now += 10s;
    state.ended = round >= 100;
    if (!state.ended) archive.Add(now, want.emplace_back(fmt::format("line {}", round)));
    if (round == 44 || round == 99) archive.Add(now - 2min, want.emplace_back(fmt::format("late {}", round)));
    const Result<std::optional<LogBatch>> batch = reader->Next();
    ASSERT_TRUE(batch);
    if (!*batch) break;
    for (const LogRecord& record : (*batch)->records) got.push_back(record.message);
  }
  std::ranges::sort(want);
  std::ranges::sort(got);
  EXPECT_EQ(got, want);
}

}  // namespace
}  // namespace runlens
