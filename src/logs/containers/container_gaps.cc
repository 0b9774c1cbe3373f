#include "logs/containers/container_gaps.h"

#include <algorithm>
#include <ranges>

#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

// A status has a container's start to the second.
constexpr Duration kPromptStart = 1s;
// Where the kubelet cannot be asked about its files, a late first line is the only sign of rotation. But many programs
// are silent at first, so a short silence is only marked, and a long one is also warned of.
constexpr Duration kSilenceToMark = 10s;
constexpr Duration kSilenceToWarn = 60s;
constexpr std::size_t kTimestampBytes = 64;

// One run of a container whose log the kubelet serves.
struct ServedRun {
  const ContainerState* state = nullptr;
  bool previous = false;
  std::int32_t restarts = 0;  // Before it.
};

// Oldest first. While a container waits to restart, both of its logs are those of the crashed run.
std::vector<ServedRun> ServedRuns(const ContainerStatus& status, bool only_previous) {
  if (status.state.is_waiting()) return {{&status.previous, only_previous, status.restarts}};
  std::vector<ServedRun> runs;
  if (status.previous.is_terminated()) runs.push_back({&status.previous, true, status.restarts - 1});
  if (!only_previous) runs.push_back({&status.state, false, status.restarts});
  return runs;
}

// Not set for an empty log.
Result<Time> TimeOfFirstLine(const ContainerLogs& logs, const PodContainer& container, bool previous,
                             const std::stop_token& stop) {
  const auto stream = logs.Open(*container.pod, container.origin->container,
                                {.previous = previous, .max_bytes = kTimestampBytes, .stop = stop});
  RETURN_IF_ERROR(stream);
  const Result<std::string> start = ReadAtLeast(**stream, kTimestampBytes);
  RETURN_IF_ERROR(start);
  return ParseRfc3339(Before(*start, " ")).value_or(Time());
}

std::optional<LogGap> FindRotation(const ContainerLogs& logs, const LogQuery& query, const PodContainer& container,
                                   const ServedRun& run, Time from, Time seen) {
  const Time start = run.state->started_at;
  const Time end = IsSet(run.state->finished_at) ? run.state->finished_at + 1s : query.Now();
  const Time early_enough = std::max(from, start + kPromptStart);
  if (!IsSet(start) || end <= early_enough || (seen >= start && seen <= early_enough)) return std::nullopt;
  // A log that cannot be read is reported by whoever reads its lines.
  const Result<Time> first = TimeOfFirstLine(logs, container, run.previous, query.stop);
  if (!first || (IsSet(*first) && *first <= early_enough)) return std::nullopt;

  LogGap gap{.origin = container.origin, .before = IsSet(*first) ? *first : end};
  const std::string name = container.origin->Name();
  if (const auto rotated = logs.WasRotated(*container.pod, container.origin->container, run.restarts, query.stop)) {
    if (!*rotated) return std::nullopt;
    gap.message = fmt::format("earlier lines of {} are gone: the kubelet has rotated its log", name);
    return gap;
  }
  const Duration silence = *first - start;
  if (!IsSet(*first) || silence < kSilenceToMark) return std::nullopt;
  gap.certainty = silence < kSilenceToWarn ? LogGap::Certainty::kPossible : LogGap::Certainty::kLikely;
  gap.message = fmt::format(
      "earlier lines of {} may be gone: its log begins {} after the container started, and the kubelet rotates long "
      "logs",
      name, FormatAge(silence));
  return gap;
}

}  // namespace

std::vector<LogGap> FindGaps(const ContainerLogs& logs, const LogQuery& query, const PodContainer& container, Time from,
                             Time seen) {
  const ContainerStatus* status = container.status();
  if (status == nullptr || logs.IsRecording()) return {};
  const std::vector<ServedRun> runs = ServedRuns(*status, query.filter.previous);
  std::vector<LogGap> gaps;
  if (!query.filter.previous && runs.front().restarts > 0 && runs.front().state->started_at > from) {
    gaps.push_back({.origin = container.origin,
                    .before = runs.front().state->started_at,
                    .message = fmt::format("earlier lines of {} are gone: it has restarted {}, and the kubelet keeps "
                                           "only its latest logs",
                                           container.origin->Name(), Count(status->restarts, "time"))});
  }
  for (const ServedRun& run : runs) {
    if (std::optional<LogGap> gap = FindRotation(logs, query, container, run, from, seen)) gaps.push_back(*gap);
  }
  return gaps;
}

void ReportGaps(const std::vector<std::vector<LogGap>>& gaps, LogBatch& batch) {
  constexpr std::int64_t kMostNamed = 3;
  std::int64_t warnings = 0;
  for (const LogGap& gap : std::views::join(gaps)) {
    if (gap.certainty != LogGap::Certainty::kPossible && ++warnings <= kMostNamed)
      batch.problems.push_back(gap.message);
    batch.gaps.push_back(gap);
  }
  if (warnings > kMostNamed) {
    batch.problems.push_back(fmt::format("{} may lack earlier lines too", Count(warnings - kMostNamed, "more log")));
  }
}

}  // namespace runlens
