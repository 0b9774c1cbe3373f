#include "forecast/run_times.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

constexpr Time kToday{1000h};

RunTraits Traits(const char* family, Amount gpus = 8, Time at = kToday) { return {"q", "team", family, gpus, at}; }

// One an hour, up to `last`.
void AddRuns(std::vector<TimedRun>& runs, const RunTraits& last, int count, Duration held, bool has_ended = true) {
  for (int i = 0; i < count; ++i) {
    runs.push_back({last, held, has_ended});
    runs.back().traits.submitted_at -= i * 1h;
  }
}

TEST(FamilyOf, DropsWhatTellsSubmissionsApart) {
  const std::pair<const char*, const char*> cases[] = {
      {"train", "train"},       {"nightly-20260105", "nightly"}, {"sweep-lr3-x7k2p", "sweep-lr"},
      {"sweep-bcdfg", "sweep"}, {"llama-8b-sft", "llama-sft"},   {"eval-a3f09c1", "eval"},
      {"job17", "job"},         {"decade-1", "decade"},          {"", ""},
  };
  for (const auto& [name, family] : cases) EXPECT_EQ(FamilyOf(name).view(), family) << name;
}

TEST(RunTimes, GoesByTheMostAlikeRunsThatAreEnough) {
  std::vector<TimedRun> runs;
  AddRuns(runs, Traits("train"), 5, 4h);
  AddRuns(runs, Traits("train", 1), 4, 1min);
  AddRuns(runs, Traits("eval", 2), 20, 10min);
  const RunTimes times(runs);
  EXPECT_EQ(times.Of(Traits("train"), 1h).At(0.5), 3h);
  EXPECT_EQ(times.Of(Traits("eval", 4), 0s).At(0.5), 10min) << "its own program, at another size";
  EXPECT_FALSE(times.Of(Traits("other", 2), 0s).is_known()) << "two programs say nothing of a third";
  EXPECT_FALSE(times.Of({"elsewhere", "team", "train", 8, kToday}, 0s).is_known());
  EXPECT_FALSE(times.Of(Traits("train"), 5h).is_known()) << "it has outlasted them all";
}

TEST(RunTimes, OnlyRunsThatGotAsFarCount) {
  std::vector<TimedRun> runs;
  AddRuns(runs, Traits("train"), 30, 1min);
  AddRuns(runs, Traits("train", 8, kToday - 100h), 10, 6h);
  const RunTimes times(runs);
  EXPECT_EQ(times.Of(Traits("train"), 0s).At(0.5), 1min);
  EXPECT_EQ(times.Of(Traits("train"), 1h).At(0.5), 5h);
}

TEST(RunTimes, RunsThatGoOnOutweighThoseThatFailedEarly) {
  std::vector<TimedRun> runs;
  AddRuns(runs, Traits("train"), 5, 1min);
  AddRuns(runs, Traits("train"), 20, 10h, false);
  const TimeLeft left = RunTimes(runs).Of(Traits("train"), 0s);
  EXPECT_GT(left.At(0.5), 10h);
  EXPECT_TRUE(left.IsGuess(0.5));
}

TEST(RunTimes, AFewRunsLeaveMoreDoubtThanMany) {
  const auto width_after = [](int count) {
    std::vector<TimedRun> runs;
    AddRuns(runs, Traits("train"), count, 1h);
    const TimeLeft left = RunTimes(runs).Of(Traits("train"), 0s);
    return left.At(0.9) - left.At(0.1);
  };
  EXPECT_GT(width_after(5), 10min);
  EXPECT_EQ(width_after(40), 0s);
}

}  // namespace
}  // namespace runlens
