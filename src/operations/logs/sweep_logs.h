#pragma once

#include <cstdint>

#include "operations/logs/log_question.h"

namespace runlens {

// A kubelet's log takes a connection for each container, and a followed one a thread as well.
inline constexpr std::int64_t kMostSweepPods = 500;

// The question about all runs that the argument `selector` matches, and whose logs the caller may read: the newest
// ones, up to kMostSweepPods pods. Following takes in later runs as earlier ones end, and ends when all have.
Result<LogQuestion> QuestionOfSweep(Services& services, const Request& request);

}  // namespace runlens
