#include "cluster/read_activity.h"
#include <algorithm>
#include <utility>
#include <vector>
#include "base/text/strings.h"
#include "cluster/cluster.h"
#include "logs/store.h"

namespace runlens {

namespace {

// Enough to hold a few of its earlier pauses.
constexpr std::size_t kActivityLines = 2000;
constexpr std::size_t kActivityBytes = std::size_t{512} << 10U;

// The kubelet counts a tail in the pieces that the runtime wrote, and gives a line the time of the first that it sends.
// So the shortest tail tells when a bar was last drawn. Other stores give the whole line again.
Time LastWriteOf(const LogStore& store, TailRequest request, const PrintedLine& last) {
  if (!Contains(Trim(last.text), "\r") || !IsSet(last.at)) return {};
  request.max_lines = 1;
  const Result<std::vector<TailLine>> piece = store.Tail(request);
  return piece && !piece->empty() && piece->back().time > last.at ? piece->back().time : Time();
}

}  // namespace

LogReading ReadLogActivity(const Cluster& cluster, const LogStore& store, const LogWish& wish,
                           const std::stop_token& stop) {
  const TailRequest request{.pod = wish.pod,
                            .container = wish.container.str(),
                            .max_lines = kActivityLines,
                            .max_bytes = kActivityBytes,
                            .cuts_first_line = true,
                            .stop = stop};
  Result<std::vector<TailLine>> tail = store.Tail(request);
  if (!tail) return {.error = tail.error().message};
  // A saved log without timestamps gives all its lines the time at which its container started.
  const ContainerStatus* status = wish.pod->FindStatus(wish.container);
  const bool lacks_times = status != nullptr && !tail->empty() && tail->back().time == status->state.started_at;
  std::vector<PrintedLine> lines;
  std::size_t bytes = 0;
  for (TailLine& line : *tail) {
    bytes += line.text.size();
    lines.push_back({lacks_times ? Time() : line.time, std::move(line.text)});
  }
  const Time last_write_at = lines.empty() || cluster.IsRecorded() ? Time() : LastWriteOf(store, request, lines.back());
  return {.activity = ReadActivity({lines, bytes == kActivityBytes, last_write_at, cluster.Now()})};
}

}  // namespace runlens
