#include "operations/past/past_run.h"

#include <algorithm>
#include <utility>

#include "base/json/json.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cluster/read_runs.h"
#include "history/identity/history_choice.h"
#include "history/records/merge.h"
#include "history/records/observation.h"
#include "history/records/periods.h"
#include "history/records/story.h"
#include "history/store/reading.h"
#include "history/store/store.h"
#include "history/store/tags.h"
#include "inventory/find_run.h"
#include "operations/past/tenancy.h"
#include "operations/services.h"

namespace runlens {
namespace {

constexpr std::size_t kMostNamesakes = 50;

struct NameInHistory {
  std::string_view tag;  // "name" or "member".
  std::string_view name;
  Scope scope;
  std::string_view kind;  // Empty for any.
};

// In the order in which FindRun tries them.
std::vector<NameInHistory> ReadingsOf(std::string_view wanted, const Scope& asked) {
  const std::vector<std::string_view> parts = Split(wanted, '/');
  if (parts.empty()) return {};
  const std::string_view name = parts.size() > 2 ? After(After(wanted, "/"), "/") : parts.back();
  const Scope scope = parts.size() > 2 ? Scope(parts.front()) : asked;
  const std::string_view kind = parts.size() > 1 ? parts[parts.size() > 2 ? 1 : 0] : "";
  std::vector<NameInHistory> readings = {{"name", name, scope, kind}};
  // A Nomad job that another has launched has a slash in its name.
  if (parts.size() > 1) readings.insert(readings.begin(), {"name", wanted, asked});
  if (kind.empty() || NamesKind(kind, "Pod") || NamesKind(kind, "Workload"))
    readings.push_back({"member", name, scope});
  if (parts.size() == 2) readings.push_back({"name", name, Scope(parts.front())});
  return readings;
}

bool IsOfKind(const RunRecord& record, std::string_view typed) {
  if (typed.empty()) return true;
  return record.group.empty() ? NamesKind(typed, record.kind) : NamesKind(typed, record.kind, record.group);
}

Result<std::vector<PastRun>> MatchesIn(Database& database, std::string_view wanted, const PastVisibility& visibility,
                                       const Scope& asked) {
  Result<std::optional<RunRecord>> by_uid = LoadRun(database, RowIdOf(wanted));
  RETURN_IF_ERROR(by_uid);
  std::vector<PastRun> matches;
  if (const std::optional<RunRecord>& record = *by_uid; record && visibility.Sees(*record))
    matches.push_back({*record});
  for (const NameInHistory& reading : ReadingsOf(wanted, asked)) {
    const std::string_view name = reading.name;
    if (!matches.empty()) break;
    HistoryQuery query{.tags = {{MakeTag(reading.tag, name)}}, .limit = kMostNamesakes};
    RETURN_IF_ERROR(visibility.Narrow(database, reading.scope, query));
    auto records = FindRuns(database, query).and_then(std::bind_front(LoadRuns, std::ref(database)));
    RETURN_IF_ERROR(records);
    for (RunRecord& record : *records) {
      const bool is_pod = reading.tag == "member" && std::ranges::count(record.pods, name, &PodRecord::name) > 0;
      if (IsOfKind(record, reading.kind)) matches.push_back({std::move(record), std::string(is_pod ? name : "")});
    }
  }
  // The short form of one run's id can be the whole id of another.
  const auto is_exact = [&](const PastRun& match) { return match.record.run_id == wanted; };
  if (std::ranges::any_of(matches, is_exact)) std::erase_if(matches, std::not_fn(is_exact));
  return matches;
}

Failure RefuseNamesakes(std::string_view wanted, const std::vector<PastRun>& matches) {
  std::vector<std::string> choices;
  for (const PastRun& match : matches) {
    const RunRecord& record = match.record;
    choices.push_back(fmt::format("{} ({}, created {}, {})", record.uid, record.run_id,
                                  FormatRfc3339(record.created_at), LifecycleName(StatusOf(record).lifecycle)));
  }
  return Fail(Code::kAmbiguous, "\"{}\" names {}{} past runs; ask for one by its UID: {}", wanted, matches.size(),
              matches.size() == kMostNamesakes ? " or more" : "", ListInWords(choices, 6));
}

// Absence from the cluster proves a deletion that no server was there to see.
bool IsKnownToBeGone(const RunRecord& record, const Cluster& cluster) {
  const Snapshot snapshot = cluster.TakeSnapshot();
  return !cluster.IsRecorded() && !record.is_of_openrl() && snapshot.IsComplete(Kind::kPod, record.ns, record.system) &&
         snapshot.IsComplete(Kind::kOwner, record.ns, record.system);
}

}  // namespace

Result<PastRun> FindPastRun(Services& services, const Request& request, const Error& live_error) {
  if (live_error.code != Code::kNotFound && live_error.code != Code::kUnavailable) return Failure(live_error);
  const auto unreadable = [&](const Error& error) {
    return Fail(live_error.code, "{} (if it was deleted: {})", live_error.message, error.message);
  };
  const Result<HistoryAccess::Choice> found_history = services.history.Find(request.stop);
  if (!found_history)
    return found_history.error().code == Code::kNotFound ? Failure(live_error) : unreadable(found_history.error());
  const HistoryChoice& history = **found_history;
  const Result<PastVisibility> visibility = PastVisibility::Of(services, *history.store, request);
  if (!visibility) return unreadable(visibility.error());
  const Cluster& cluster = services.cluster;
  std::vector<PastRun> matches;
  std::vector<WatchPeriod> watches;
  const Result<void> read = history.store->Read([&](Database& database) {
    return MatchesIn(database, request.arguments.Get("run_id"), *visibility,
                     cluster.ScopeOf(request.arguments.Get("namespace")))
        .and_then([&](std::vector<PastRun> found) {
          matches = std::move(found);
          return LoadWatches(database);
        })
        .map([&](std::vector<WatchPeriod> loaded) { watches = std::move(loaded); });
  });
  if (!read) return unreadable(read.error());
  if (matches.empty()) return Failure(live_error);
  if (matches.size() > 1) return RefuseNamesakes(request.arguments.Get("run_id"), matches);

  PastRun past = std::move(matches.front());
  RunRecord& record = past.record;
  past.hides_logs = visibility->HidesLogsOf(record);
  visibility->Redact(record);
  if (!history.doubt.empty()) past.errors.push_back(history.doubt);
  // What could not be read may hold a newer run of that name.
  std::vector<std::string> unread =
      cluster.Gaps(cluster.TakeSnapshot(request.visibility), kKindsThatMakeRuns, Scope(record.ns));
  if (live_error.code == Code::kUnavailable) unread = {live_error.message};
  if (!unread.empty())
    past.errors.push_back("the cluster could not be read, so this is from history alone: " + unread.front());
  if (record.is_deleted()) return past;
  const Time last_known = std::max(LastRecorded(record.system, record.ns, watches), record.seen_at);
  if (history.is_ours && IsKnownToBeGone(record, cluster)) {
    MergeInto(record, DeletionOf(IdentityOf(record), cluster.Now(), last_known, true));
    return past;
  }
  const RunStatus status = StatusOf(record);
  if (!status.final && status.lifecycle != Lifecycle::kFailed) return Failure(live_error);
  past.errors.push_back("this is its state when it was last recorded, at " + FormatRfc3339(last_known));
  return past;
}

std::optional<RunRecord> RecordedPastOf(Services& services, const Run& run) {
  const std::shared_ptr<HistoryStore> store = services.history.FindIfWell();
  std::optional<RunRecord> record;
  const auto load = [&](Database& database) {
    return LoadRecordOf(database, IdentityOf(run)).map([&](std::optional<RunRecord> found) {
      record = std::move(found);
    });
  };
  if (store == nullptr || !store->Read(load, kPatienceOfLiveAnswers)) return std::nullopt;
  return record && !IsFormerTenants(services, *record, run) ? std::move(record) : std::nullopt;
}

}  // namespace runlens
