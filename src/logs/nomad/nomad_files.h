#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "clients/nomad/client.h"
#include "logs/store.h"

// Nomad keeps two files for each task, with no times in them and no order between them.
namespace runlens {

// In the order in which they are shown: what a task says as it dies is mostly on standard error.
inline constexpr std::string_view kTaskStreams[] = {"stdout", "stderr"};

struct TaskFile {
  PodPtr allocation;
  std::string task;
  std::string_view stream;
};

enum class Origin : bool { kStart, kEnd };

// The bytes from `offset` after the start, or before the end, of what rotation has left.
Result<std::unique_ptr<ByteStream>> OpenTaskFile(const NomadClient& client, const TaskFile& file, Origin origin,
                                                 std::size_t offset, const std::stop_token& stop);

// A time for the lines of `stream` that every reader agrees on, and that keeps the streams apart.
Time NominalTime(const Pod& allocation, std::string_view stream);

// All lines; then, with `follow`, new ones with the time at which they were seen.
std::unique_ptr<LogReader> ReadTaskFiles(const NomadClient& client, LogQuery query, FollowSource follow);

}  // namespace runlens
