#include <gtest/gtest.h>

#include <filesystem>

#include "base/io/files.h"
#include "fuzz/targets.h"

namespace runlens {
namespace {

const std::filesystem::path kCorpus = "tests/fuzz/corpus";

TEST(FuzzTargets, KeepTheirPromisesOnSeedsAndPastFindings) {
  for (const fuzz::Target& target : fuzz::Targets()) {
    int inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(kCorpus / target.name)) {
      const std::string input = ReadFile(file.path()).value();
      // In a child, because a target aborts, and the failure should name the file.
      EXPECT_EXIT((target.run(input), std::_Exit(0)), ::testing::ExitedWithCode(0), "") << file.path();
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << target.name;
  }
}

TEST(FuzzTargets, AreAsManyAsTheFoldersThatScriptsFuzzGoesBy) {
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(kCorpus), {}), std::ssize(fuzz::Targets()));
}

}  // namespace
}  // namespace runlens
