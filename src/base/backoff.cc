#include "base/backoff.h"

#include <algorithm>
#include <random>
#include <utility>

namespace runlens {

Duration Backoff::Next() {
  const Duration wait = std::exchange(next_, std::min(2 * next_, longest_));
  std::random_device random;
  return wait + Duration(std::uniform_int_distribution<Duration::rep>(0, wait.count() / 2)(random));
}

}  // namespace runlens
