#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>
#include "base/json/json_writer.h"
#include "forecast/forecast.h"

namespace runlens {

struct Services;

// An expected start as one caller may see it. It holds no snapshot.
struct ShownStart {
  ExpectedStart start;
  std::string after;  // The id of the run that it waits for. Empty if there is none, or the caller may not see it.
};

// What bears on a start in any of `cluster_queues`: past runs, from a history that answers quickly, and the progress of
// those that hold the quota. It can block, so hold no snapshot.
Clues ReadClues(Services& services, std::span<const Text> cluster_queues, const std::stop_token& stop);

// `snapshot` is the caller's.
std::optional<ShownStart> ShowStart(const std::optional<ExpectedStart>& start, const Snapshot& snapshot);

// Nothing unless it waits in a queue. Reads what it needs, so hold no snapshot.
std::optional<ShownStart> ExpectStartOfRun(Services& services, const RunPtr& run, const Visibility& visibility,
                                           const std::stop_token& stop);

// The member `expected_start`, whose schema is ExpectedStart.
void WriteExpectedStart(JsonWriter& json, const std::optional<ShownStart>& shown);

}  // namespace runlens
