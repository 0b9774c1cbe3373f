#include "history/store/writing.h"

#include <algorithm>
#include <map>

#include "base/text/strings.h"
#include "history/records/masking.h"
#include "history/records/merge.h"
#include "history/records/observation.h"
#include "history/records/periods.h"
#include "history/records/record_json.h"
#include "history/records/story.h"
#include "history/store/reading.h"
#include "history/store/tags.h"

namespace runlens {
namespace {

constexpr std::size_t kRemovalsAtOnce = 200;

using TagSet = std::set<std::pair<std::string, std::int64_t>>;

std::int64_t EndColumn(Time end) { return IsSet(end) ? ToUnixSeconds(end) : kNoEnd; }

Result<void> ChangeTags(Database& database, std::int64_t run, const TagSet& before, const TagSet& after) {
  for (const auto& tag : before) {
    if (after.contains(tag)) continue;
    RETURN_IF_ERROR(
        database.Run("DELETE FROM runlens_tags WHERE tag = $1 AND at = $2 AND run = $3", {tag.first, tag.second, run}));
  }
  for (const auto& tag : after) {
    if (before.contains(tag)) continue;
    RETURN_IF_ERROR(database.Run("INSERT INTO runlens_tags VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                                 {tag.first, tag.second, run}));
  }
  return {};
}

Result<void> ChangeSpans(Database& database, std::int64_t run, const std::vector<UsageSpan>& before,
                         const std::vector<UsageSpan>& after) {
  std::map<std::string, UsageSpan> outdated;
  for (const UsageSpan& span : before) outdated[span.id] = span;
  for (const UsageSpan& span : after) {
    const auto earlier = outdated.extract(span.id);
    if (!earlier.empty() && earlier.mapped() == span) continue;
    RETURN_IF_ERROR(database.Run(
        "INSERT INTO runlens_spans VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) "
        "ON CONFLICT (run, id) DO UPDATE SET run_id = $4, local_queue = $7, cluster_queue = $8, accelerator = $9, "
        "gpus = $10, began_at = $12, ended_at = $13, fate = $14",
        {run, KeyText(span.id), KeyText(span.uid), KeyText(span.run_id), std::string(StoredName(span.system)),
         KeyText(span.ns), KeyText(span.local_queue), KeyText(span.cluster_queue), KeyText(span.accelerator), span.gpus,
         KeyText(span.shared), ToUnixSeconds(span.period.from), EndColumn(span.period.to),
         std::string(StoredName(span.fate))}));
  }
  for (const auto& [id, span] : outdated)
    RETURN_IF_ERROR(database.Run("DELETE FROM runlens_spans WHERE run = $1 AND id = $2", {run, KeyText(id)}));
  return {};
}

Result<void> Replace(Database& database, const std::optional<RunRecord>& stored, RunRecord record) {
  const std::int64_t run = RowIdOf(record.uid);
  if (record.failure && !record.failure->log.empty()) {
    RETURN_IF_ERROR(database.Run("INSERT INTO runlens_logs VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET log = $2",
                                 {run, record.failure->log}));
  }
  if (record.labels && (!stored || stored->labels != record.labels)) {
    RETURN_IF_ERROR(
        database.Run("INSERT INTO runlens_labels VALUES ($1, $2) ON CONFLICT (run) DO UPDATE SET labels = $2",
                     {run, EncodeLabels(*record.labels)}));
  }
  // Before the trim: the time of pods that the record drops stays counted.
  RETURN_IF_ERROR(ChangeSpans(database, run, stored ? SpansOf(*stored) : std::vector<UsageSpan>(), SpansOf(record)));
  TrimRecord(record);
  RETURN_IF_ERROR(ChangeTags(database, run, stored ? TagsOf(*stored) : TagSet(), TagsOf(record)));
  return database.Run(
      "INSERT INTO runlens_runs VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET over_at = $2, record = $3",
      {run, EndColumn(OverAt(record)), EncodeRecord(record)});
}

// When the pods of a new run stopped being those of a stored one. Not set if they never were.
Result<Time> HandoverTo(Database& database, const RunRecord& run) {
  if (run.pods.empty() || run.is_of_openrl()) return Time();
  const PodRecord& pod = run.pods.front();
  const auto others =
      FindRuns(database, {.tags = {{MakeTag("member", pod.name)}, {NamespaceTag(run.system, run.ns)}}, .limit = 4})
          .and_then(std::bind_front(LoadRuns, std::ref(database)));
  RETURN_IF_ERROR(others);
  Time handover;
  for (const RunRecord& other : *others) {
    const auto earlier = std::ranges::find(other.pods, pod.uid, &PodRecord::uid);
    if (earlier == other.pods.end()) continue;
    const Time let_go_at =
        other.is_deleted() || earlier->is_gone ? earlier->ended_at : std::max(run.absent_since, other.seen_at);
    handover = std::max({handover, let_go_at, IsSet(other.unseen_since) ? other.unseen_since : other.deleted_at});
  }
  return handover;
}

// A run without a UID that was over, or whose namespace went, and has been made anew while nothing was recording.
bool WasReplacedUnseen(const RunRecord& stored, const RunRecord& observation) {
  if (!stored.has_own_uid() && stored.created_at < observation.namespace_created_at) return true;
  const auto is_its_pod = [&](const PodRecord& pod) {
    return std::ranges::count(stored.pods, pod.uid, &PodRecord::uid) > 0;
  };
  return observation.has_head && observation.follows_gap && !stored.has_own_uid() && stored.head.status.final &&
         observation.created_at > std::max(stored.created_at, stored.head.completed_at) &&
         std::ranges::none_of(observation.pods, is_its_pod);
}

Result<void> SaveNamespaceOf(Database& database, const RunRecord& run) {
  RETURN_IF_ERROR(database.Run("INSERT INTO runlens_namespaces VALUES ($1, $2) ON CONFLICT DO NOTHING",
                               {std::string(StoredName(run.system)), KeyText(run.ns)}));
  if (run.namespace_uid.empty()) return {};
  return database.Run(
      "INSERT INTO runlens_tenants VALUES ($1, $2, $3) ON CONFLICT (namespace, uid) "
      "DO UPDATE SET newest_run_at = $3 WHERE runlens_tenants.newest_run_at < $3",
      {KeyText(run.ns), KeyText(run.namespace_uid), ToUnixSeconds(run.created_at)});
}

// Whether a server with more rights saw the owner of `record`, which may well be there still.
bool IsUnreadable(const RunRecord& record, const RunListing& listing) {
  const std::string plural = ToLower(record.kind) + "s";
  const auto covers_it = [&](const Collection& list) {
    return Before(list.resource, ".") == plural &&
           (record.group.empty() || After(list.resource, ".") == record.group) &&
           (list.ns.empty() || list.ns == record.ns);
  };
  return record.head.is_whole && record.has_own_uid() && std::ranges::any_of(listing.forbidden, covers_it);
}

}  // namespace

Result<void> SaveRun(Database& database, RunRecord observation) {
  MaskRecord(observation);
  Result<std::optional<RunRecord>> found = LoadRecordOf(database, observation);
  RETURN_IF_ERROR(found);
  std::optional<RunRecord>& stored = *found;
  if (stored && WasReplacedUnseen(*stored, observation)) {
    RunRecord record = *stored;
    MergeInto(record, DeletionOf(IdentityOf(record), observation.created_at, observation.absent_since, true));
    RETURN_IF_ERROR(Replace(database, stored, std::move(record)));
  } else if (stored) {
    RunRecord record = *stored;
    MergeInto(record, std::move(observation));
    // After a restart, and for the second replica, most runs are as they were.
    stored->seen_at = record.seen_at;
    if (EncodeRecord(record) == EncodeRecord(*stored)) return {};
    return Replace(database, stored, std::move(record));
  }
  if (!observation.has_head) return {};
  const Result<Time> handover = HandoverTo(database, observation);
  RETURN_IF_ERROR(handover);
  observation.counted_from = *handover;
  const Result<std::optional<RunRecord>> anothers = LoadRun(database, RowIdOf(observation.uid));
  RETURN_IF_ERROR(anothers);
  if (anothers->has_value()) observation.uid += "@" + observation.ns;
  if (observation.uid == observation.run_id)
    observation.uid += fmt::format("@{}", ToUnixSeconds(observation.created_at));
  RETURN_IF_ERROR(SaveNamespaceOf(database, observation));
  return Replace(database, std::nullopt, std::move(observation));
}

Result<void> SaveWatch(Database& database, const WatchPeriod& watch) {
  return database.Run(
      "INSERT INTO runlens_watches VALUES ($1, $2, $3, $4) ON CONFLICT (system, namespace, began_at) "
      "DO UPDATE SET ended_at = $4 WHERE runlens_watches.ended_at < $4",
      {std::string(StoredName(watch.system)), KeyText(watch.ns), ToUnixSeconds(watch.period.from),
       ToUnixSeconds(watch.period.to)});
}

Result<void> SaveListing(Database& database, const RunListing& listing, const std::vector<WatchPeriod>& earlier) {
  const auto is_listed = [&](std::int64_t row_id) { return std::ranges::binary_search(listing.row_ids, row_id); };
  const auto existing = FindRuns(database, {.tags = {{std::string(kExistingTag)}}, .limit = INT32_MAX});
  RETURN_IF_ERROR(existing);
  for (const HistoryPosition& position : *existing) {
    if (is_listed(position.row_id)) continue;
    const Result<std::optional<RunRecord>> found = LoadRun(database, position.row_id);
    RETURN_IF_ERROR(found);
    if (!found->has_value()) continue;
    const RunRecord& record = found->value();
    const auto covers_it = [&](const WatchPeriod& place) { return place.Covers(record.system, record.ns); };
    const bool should_be_listed = record.seen_at <= listing.at && std::ranges::any_of(listing.places, covers_it) &&
                                  (listing.has_openrl_runs || !record.is_of_openrl()) && !IsUnreadable(record, listing);
    if (!should_be_listed || is_listed(RowIdOf(record.cluster_uid))) continue;
    const Time last_known = LastRecorded(record.system, record.ns, earlier);
    RETURN_IF_ERROR(SaveRun(database, DeletionOf(IdentityOf(record), listing.at, last_known, true)));
  }
  return {};
}

Result<bool> RemoveOlder(Database& database, Time cutoff) {
  const auto old =
      FindRuns(database, {.tags = {{std::string(kDeletedTag)}}, .window = {.to = cutoff}, .limit = kRemovalsAtOnce})
          .and_then(std::bind_front(LoadRuns, std::ref(database)));
  RETURN_IF_ERROR(old);
  for (const RunRecord& record : *old) {
    const std::int64_t run = RowIdOf(record.uid);
    RETURN_IF_ERROR(ChangeTags(database, run, TagsOf(record), {}));
    for (const char* sql : {"DELETE FROM runlens_spans WHERE run = $1", "DELETE FROM runlens_logs WHERE run = $1",
                            "DELETE FROM runlens_labels WHERE run = $1", "DELETE FROM runlens_runs WHERE id = $1"}) {
      RETURN_IF_ERROR(database.Run(sql, {run}));
    }
  }
  if (old->size() == kRemovalsAtOnce) return true;
  // What was removed must show as a gap, not as a quiet time.
  for (const char* sql :
       {"DELETE FROM runlens_spans WHERE ended_at < $1", "DELETE FROM runlens_watches WHERE ended_at < $1"})
    RETURN_IF_ERROR(database.Run(sql, {ToUnixSeconds(cutoff)}));
  const Result<std::vector<WatchPeriod>> watches = LoadWatches(database);
  RETURN_IF_ERROR(watches);
  RETURN_IF_ERROR(database.Run("DELETE FROM runlens_watches WHERE began_at < $1", {ToUnixSeconds(cutoff)}));
  for (const WatchPeriod& watch : *watches) {
    if (watch.period.from < cutoff)
      RETURN_IF_ERROR(SaveWatch(database, {watch.system, watch.ns, {cutoff, watch.period.to}}));
  }
  return false;
}

}  // namespace runlens
