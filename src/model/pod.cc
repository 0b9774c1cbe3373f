#include "model/pod.h"

#include <algorithm>

namespace runlens {

const ContainerStatus* Pod::FindStatus(std::string_view container) const {
  const auto found = std::ranges::find_if(statuses, [&](const ContainerStatus& s) { return s.name == container; });
  return found == statuses.end() ? nullptr : &*found;
}

std::int64_t Pod::restarts() const {
  std::int64_t total = 0;
  for (const ContainerStatus& status : statuses) total += status.restarts;
  return total;
}

Time Pod::last_exit_at() const {
  Time last;
  for (const ContainerStatus& status : statuses) last = std::max(last, status.state.finished_at);
  return last;
}

std::string_view PhaseName(Pod::Phase phase) {
  constexpr std::string_view kNames[] = {"Pending", "Running", "Succeeded", "Failed", "Unknown"};
  return kNames[static_cast<std::size_t>(phase)];
}

}  // namespace runlens
