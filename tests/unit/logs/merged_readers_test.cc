#include "logs/sweeps/merged_readers.h"

#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace runlens {
namespace {

// Each batch is the seconds of its lines. After the last it ends, or fails.
class ScriptedReader : public LogReader {
 public:
  ScriptedReader(std::deque<std::vector<int>> batches, bool fails) : batches_(std::move(batches)), fails_(fails) {}

  Result<std::optional<LogBatch>> Next() override {
    if (batches_.empty() && fails_) return Fail(Code::kUnavailable, "connection reset");
    if (batches_.empty()) return std::nullopt;
    LogBatch batch;
    for (const int second : batches_.front()) {
      batch.records.push_back(
          {.time = Time() + second * 1s, .origin = std::make_shared<LogOrigin>(), .message = std::to_string(second)});
    }
    batches_.pop_front();
    return batch;
  }

 private:
  std::deque<std::vector<int>> batches_;
  bool fails_;
};

std::pair<std::string, std::vector<std::string>> ReadMerged(bool west_fails, std::optional<std::size_t> tail) {
  using Batches = std::deque<std::vector<int>>;
  std::vector<ClusterReader> readers;
  readers.push_back({"east", std::make_unique<ScriptedReader>(Batches{{1, 4}, {}, {5, 9}}, false)});
  readers.push_back({"west", std::make_unique<ScriptedReader>(Batches{{}, {2}, {3, 7}}, west_fails)});
  const std::unique_ptr<LogReader> merged = MergeReaders(std::move(readers), false, tail);
  std::string lines;
  std::vector<std::string> problems;
  while (const std::optional<LogBatch> batch = merged->Next().value()) {
    for (const LogRecord& record : batch->records) lines += record.message;
    problems.insert(problems.end(), batch->problems.begin(), batch->problems.end());
  }
  return {lines, problems};
}

TEST(MergeReaders, OrdersLinesByTimeAcrossBatches) { EXPECT_EQ(ReadMerged(false, std::nullopt).first, "1234579"); }

TEST(MergeReaders, TakesTheTailOfAllClusters) { EXPECT_EQ(ReadMerged(false, 3).first, "579"); }

TEST(MergeReaders, NamesAClusterThatFailsAndGoesOn) {
  const auto [lines, problems] = ReadMerged(true, std::nullopt);
  EXPECT_EQ(lines, "1234579");
  EXPECT_EQ(problems, std::vector<std::string>{"cluster \"west\": connection reset"});
}

TEST(MergeReaders, FailsAfterItsLinesIfEveryClusterFails) {
  using Batches = std::deque<std::vector<int>>;
  std::vector<ClusterReader> readers;
  readers.push_back({"east", std::make_unique<ScriptedReader>(Batches{{1, 4}}, true)});
  readers.push_back({"west", std::make_unique<ScriptedReader>(Batches{}, true)});
  const std::unique_ptr<LogReader> merged = MergeReaders(std::move(readers), false, std::nullopt);
  std::size_t lines = 0;
  Result<std::optional<LogBatch>> next = merged->Next();
  for (; next && *next; next = merged->Next()) lines += next->value_or(LogBatch()).records.size();
  EXPECT_EQ(lines, 2);
  ASSERT_FALSE(next);
  EXPECT_EQ(next.error().code, Code::kUnavailable);
}

}  // namespace
}  // namespace runlens
