#pragma once

#include <sys/resource.h>

#include <algorithm>

namespace runlens {

// The usual soft limit of 1,024 would last neither for a server's connections nor for the logs of a large run, whose
// streams take three descriptors each.
inline void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace runlens
