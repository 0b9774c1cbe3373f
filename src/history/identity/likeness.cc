#include "history/identity/likeness.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cluster/read_runs.h"
#include "history/identity/cluster_marks.h"
#include "history/records/notes.h"
#include "history/records/observation.h"
#include "history/records/periods.h"
#include "history/records/story.h"
#include "history/store/reading.h"
#include "history/store/tags.h"
#include "model/openrl.h"

namespace runlens {
namespace {

constexpr std::size_t kMostLiveRunsToLookUp = 2000;
constexpr std::size_t kMostStoredRunsToWeigh = 200;
constexpr std::size_t kMostQuestions = 5;
// Kubernetes keeps events for an hour, and Nomad a dead job for four.
constexpr Duration kTracesLast = 50min;

struct StoredPast {
  std::vector<WatchPeriod> watches;
  std::vector<RunRecord> newest;
  bool has_live_run = false;
};

// The oldest first, since those are the likeliest to be on record.
Result<std::vector<RunPtr>> LiveRunsOf(Cluster& cluster, System system, const Scope& scope,
                                       const std::stop_token& stop) {
  cluster.Fetch(kKindsThatMakeRuns, scope, stop);
  if (cluster.IsWatching() && !cluster.IsSynced()) return Fail(Code::kUnavailable, "the first read is not done yet");
  const Snapshot snapshot = cluster.TakeSnapshot();
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope));
  std::vector<RunPtr> runs;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (run->system == system && IsWorthRecording(*run) && run->kind != kOpenRlKind) runs.push_back(run);
    return true;
  });
  std::ranges::reverse(runs);
  runs.resize(std::min(runs.size(), kMostLiveRunsToLookUp));
  return runs;
}

Result<void> CheckPodsWereRead(const Cluster& cluster, System system) {
  const Snapshot snapshot = cluster.TakeSnapshot();
  for (const Coverage& coverage : snapshot.coverage()) {
    const bool is_of_pods = coverage.collection.system == system && coverage.collection.kind == Kind::kPod;
    if (is_of_pods && coverage.state != Coverage::State::kComplete && coverage.error.code != Code::kForbidden)
      return Fail(Code::kUnavailable, "read {}: {}", coverage.collection.resource, coverage.error.message);
  }
  return {};
}

// Another cluster can have a run of the same name, but none with the same UID.
Result<bool> HoldsAnyOf(Database& database, const std::vector<RunPtr>& runs) {
  for (const RunPtr& run : runs) {
    const Result<std::optional<RunRecord>> record = LoadRecordOf(database, IdentityOf(*run));
    RETURN_IF_ERROR(record);
    if (!*record) continue;
    const auto is_stored = [&](const RunPod& member) {
      return std::ranges::count((*record)->pods, member.pod->uid.str(), &PodRecord::uid) > 0;
    };
    if ((*record)->has_own_uid() || std::ranges::any_of(run->pods, is_stored)) return true;
  }
  return false;
}

Result<void> LoadPast(Database& database, System system, const std::vector<RunPtr>& live, StoredPast& past) {
  RETURN_IF_ERROR(HoldsAnyOf(database, live).map([&](bool holds) { past.has_live_run = holds; }));
  RETURN_IF_ERROR(LoadWatches(database).map([&](std::vector<WatchPeriod> all) { past.watches = std::move(all); }));
  const auto namespaces = LoadNamespaces(database);
  RETURN_IF_ERROR(namespaces);
  HistoryQuery query{.tags = {{}}, .limit = kMostStoredRunsToWeigh};
  for (const StoredNamespace& space : *namespaces) {
    if (space.system == system) query.tags.front().push_back(NamespaceTag(system, space.name));
  }
  return FindRuns(database, query)
      .and_then(std::bind_front(LoadRuns, std::ref(database)))
      .map([&](std::vector<RunRecord> records) { past.newest = std::move(records); });
}

// It was there while a server recorded its namespace.
bool ShouldBeOnRecord(const Run& run, const StoredPast& past) {
  const Time last = LastRecorded(run.system, run.ns, past.watches);
  return std::ranges::any_of(run.pods, [&](const RunPod& member) {
    return IsSet(member.pod->created_at) && member.pod->created_at + kLongestWatchSilence < last;
  });
}

// Whether its cluster must still have the run itself, or some trace of it.
bool MustHaveLeftTraces(const RunRecord& record, const StoredPast& past, Time now) {
  const auto is_recent = [&](Time time) { return time + kTracesLast > now; };
  if (record.is_of_openrl()) return false;
  if (record.is_deleted()) {
    return record.system == System::kKubernetes && std::ranges::any_of(record.pods, is_recent, &PodRecord::running_at);
  }
  return is_recent(IsSet(OverAt(record)) ? OverAt(record) : LastRecorded(record.system, record.ns, past.watches));
}

using NamespaceBirths = std::map<std::string, std::optional<Time>>;  // Of those that could be read. Empty if absent.

NamespaceBirths AskForBirths(const Cluster& cluster, const StoredPast& past, const std::stop_token& stop) {
  std::set<std::string> names = {"kube-system"};
  for (const RunRecord& record : past.newest) {
    if (names.size() <= kMostQuestions) names.insert(record.ns);
  }
  NamespaceBirths births;
  for (const std::string& name : names) {
    if (const auto space = AskForNamespace(cluster, name, stop))
      births[name] = *space ? std::optional((*space)->created_at) : std::nullopt;
  }
  return births;
}

ClusterMatch LikenessOfEvents(const Cluster& cluster, const StoredPast& past, const NamespaceBirths& births,
                              const std::stop_token& stop) {
  ClusterMatch likeness = ClusterMatch::kUnknown;
  std::size_t asked = 0;
  for (const RunRecord& record : past.newest) {
    const auto birth = births.find(record.ns);
    const bool went_with_its_namespace = birth != births.end() && birth->second > record.created_at;
    if (went_with_its_namespace || !MustHaveLeftTraces(record, past, cluster.Now())) continue;
    if (++asked > kMostQuestions) break;
    for (const std::string& uid : {record.uid, record.pods.empty() ? record.uid : record.pods.front().uid}) {
      const Result<bool> has_event = HasEventOf(cluster, record.ns, uid, stop);
      if (has_event && *has_event) return ClusterMatch::kSame;
      if (has_event) likeness = ClusterMatch::kOther;
    }
  }
  return likeness;
}

// For a cluster that has none of the stored runs any more.
ClusterMatch LikenessOfTraces(const Cluster& cluster, const StoredPast& past, const std::stop_token& stop) {
  const NamespaceBirths births = AskForBirths(cluster, past, stop);
  const Time last =
      past.newest.empty()
          ? std::ranges::max(past.watches, {}, [](const WatchPeriod& watch) { return watch.period.to; }).period.to
          : past.newest.front().created_at;
  const auto is_older = [&](const auto& space) { return space.second && *space.second <= last; };
  if (!births.empty() && std::ranges::none_of(births, is_older)) return ClusterMatch::kOther;
  if (const ClusterMatch likeness = LikenessOfEvents(cluster, past, births, stop); likeness != ClusterMatch::kUnknown)
    return likeness;
  const auto has_its_namespace = [&](const RunRecord& record) {
    return births.contains(record.ns) && births.at(record.ns).has_value();
  };
  return past.newest.empty() || std::ranges::any_of(past.newest, has_its_namespace) ? ClusterMatch::kLikely
                                                                                    : ClusterMatch::kUnknown;
}

}  // namespace

Result<ClusterMatch> LikenessOfRuns(Cluster& cluster, HistoryStore& store, System system, const std::stop_token& stop) {
  StoredPast past;
  std::vector<RunPtr> live;
  // The user's own namespace is cheaper to read, and is mostly enough.
  for (const Scope& scope : {cluster.ScopeOf(""), Scope()}) {
    Result<std::vector<RunPtr>> runs = LiveRunsOf(cluster, system, scope, stop);
    RETURN_IF_ERROR(runs);
    live = *std::move(runs);
    RETURN_IF_ERROR(store.Inspect([&](Database& database) { return LoadPast(database, system, live, past); }));
    if (past.has_live_run) return ClusterMatch::kSame;
  }
  RETURN_IF_ERROR(CheckPodsWereRead(cluster, system));
  std::erase_if(past.watches, [&](const WatchPeriod& watch) { return watch.system != system; });
  if (past.watches.empty() && past.newest.empty()) return ClusterMatch::kUnknown;
  if (std::ranges::any_of(live, [&](const RunPtr& run) { return ShouldBeOnRecord(*run, past); }))
    return ClusterMatch::kOther;
  if (system == System::kKubernetes) return LikenessOfTraces(cluster, past, stop);
  const auto is_missed = [&](const RunRecord& run) { return MustHaveLeftTraces(run, past, cluster.Now()); };
  return std::ranges::any_of(past.newest, is_missed) ? ClusterMatch::kOther : ClusterMatch::kLikely;
}

Result<bool> IsOfRecordings(Database& database) {
  const Result<Marks> marks = LoadMarks(database);
  RETURN_IF_ERROR(marks);
  if (!marks->empty()) return FindMark(*marks, Mark::kRecording) != nullptr;
  // A recording is watched for no time. So is a cluster whose server is stopped at once, but hardly for hours on end.
  const Result<std::vector<WatchPeriod>> watches = LoadWatches(database);
  RETURN_IF_ERROR(watches);
  std::set<Time> moments;
  for (const WatchPeriod& watch : *watches) {
    if (watch.period.from != watch.period.to) return false;
    moments.insert(watch.period.from);
  }
  return !moments.empty() && *moments.rbegin() - *moments.begin() >= 1h;
}

}  // namespace runlens
