#include "history/store/timed_runs.h"
#include <algorithm>
#include <optional>
#include "history/records/story.h"
#include "history/store/reading.h"
#include "history/store/tags.h"
#include "kinds/run_kind.h"

namespace runlens {

namespace {

// Nothing unless it ended, at a known time, while it was admitted.
std::optional<Duration> LastAdmissionOf(const RunRecord& record) {
  Time admitted_at;
  for (const Moment& moment : record.moments) {
    if (moment.event == "admitted") admitted_at = std::max(admitted_at, moment.at);
  }
  const bool went_unseen = IsSet(record.unseen_since) && !IsSet(record.head.completed_at);
  Time ended_at = went_unseen ? Time() : OverAt(record);
  for (const Moment& moment : record.moments) {
    if (moment.event != "evicted" || moment.at <= admitted_at) continue;
    if (moment.is_queue_eviction) return std::nullopt;
    // Kueue's own reason, as when it is over its time limit.
    if (moment.detail.starts_with("Deactivated")) ended_at = moment.at;
  }
  if (!IsSet(admitted_at) || ended_at < admitted_at) return std::nullopt;
  return ended_at - admitted_at;
}

}  // namespace

Result<std::vector<TimedRun>> LoadTimedRuns(Database& database, const Text& cluster_queue, std::size_t most) {
  const auto tag_of = [](Lifecycle lifecycle) { return MakeTag("lifecycle", LifecycleName(lifecycle)); };
  const std::vector<std::string> over{tag_of(Lifecycle::kEnded), tag_of(Lifecycle::kFailed)};
  // The scan of a queue's runs can start there, past those that are newer and so still go on.
  const auto newest = FindRuns(database, {.tags = {over}, .limit = 1});
  RETURN_IF_ERROR(newest);
  if (newest->empty()) return std::vector<TimedRun>();
  const auto positions = FindRuns(database, {.tags = {{MakeTag("queue", cluster_queue)}, over},
                                             .after = {.created_at = newest->front().created_at},
                                             .limit = most});
  RETURN_IF_ERROR(positions);
  std::vector<TimedRun> runs;
  for (const HistoryPosition& position : *positions) {
    const Result<std::optional<RunRecord>> loaded = LoadRun(database, position.row_id);
    RETURN_IF_ERROR(loaded);
    if (!*loaded) continue;
    const RunRecord& record = **loaded;
    const RunFacts& facts = record.head.facts;
    const std::optional<Duration> held = LastAdmissionOf(record);
    // The tag is that of a LocalQueue of the same name too.
    if (!held || cluster_queue != record.head.cluster_queue || facts.workloads.size() > 1 ||
        KindOf(record.group, record.kind).rolls_out) {
      continue;
    }
    runs.push_back({{cluster_queue, record.ns, FamilyOf(record.name), facts.gpus_requested, record.created_at},
                    *held,
                    true,
                    record.cluster_uid});
  }
  return runs;
}

}  // namespace runlens
