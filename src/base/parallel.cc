#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace runlens {

void ForEachInParallel(std::size_t count, std::size_t workers, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) task(index);
  };
  std::vector<std::jthread> helpers;
  for (std::size_t started = 1; started < std::min(count, workers); ++started) helpers.emplace_back(work);
  work();
}

}  // namespace runlens
