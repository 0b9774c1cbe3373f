#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace runlens {

// Warns of a problem that recurs on an interval when it begins, and says when all are over. Not thread-safe.
class LastingProblems {
 public:
  explicit LastingProblems(std::string_view all_clear) : all_clear_(all_clear) {}

  void Report(std::vector<std::string> problems);

 private:
  std::string_view all_clear_;
  std::vector<std::string> known_;
};

}  // namespace runlens
