#include "cluster/run_cursor.h"
#include <algorithm>
#include <utility>

namespace runlens {

RunCursor::Changes RunCursor::Advance(const Snapshot& snapshot) {
  const std::uint64_t since = std::exchange(version_, snapshot.version());
  if (auto ids = since == 0 ? std::nullopt : snapshot.RunsChangedSince(since)) {
    std::ranges::sort(*ids);
    ids->erase(std::unique(ids->begin(), ids->end()), ids->end());
    return {*std::move(ids)};
  }
  Changes all{.is_whole = true};
  snapshot.ForEachRun([&](const RunPtr& run) {
    all.ids.push_back(run->id);
    return true;
  });
  return all;
}

}  // namespace runlens
