#include "metrics/lasting_problems.h"

#include <algorithm>
#include <utility>

#include "base/notice.h"

namespace runlens {

void LastingProblems::Report(std::vector<std::string> problems) {
  for (const std::string& problem : problems) {
    if (std::ranges::count(known_, problem) == 0) Warn(problem);
  }
  if (problems.empty() && !known_.empty()) Notice(all_clear_);
  known_ = std::move(problems);
}

}  // namespace runlens
