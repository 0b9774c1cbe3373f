#pragma once

#include <cstddef>
#include <memory>

#include "logs/store.h"

namespace runlens {

// Like `store.Read`, but starts with the last `count` lines, which it holds in memory. `store` must outlive it.
std::unique_ptr<LogReader> ReadLastLines(const LogStore& store, LogQuery query, std::size_t count, FollowSource follow);

}  // namespace runlens
