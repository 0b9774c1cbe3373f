#pragma once

#include <cstddef>
#include <functional>

namespace runlens {

// Calls `task` for 0 to `count` - 1, starting them in order, on at most `workers` threads of which the
// caller's is one. Returns when all are done. For tasks that mostly wait for the network.
void ForEachInParallel(std::size_t count, std::size_t workers, const std::function<void(std::size_t)>& task);

}  // namespace runlens
