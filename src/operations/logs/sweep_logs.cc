#include "operations/logs/sweep_logs.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text/wording.h"
#include "cluster/read_runs.h"
#include "logs/pod_names.h"
#include "logs/sweeps/both_systems.h"
#include "logs/sweeps/sweep_selector.h"
#include "operations/logs/run_selector.h"
#include "operations/runs/run_filter.h"
#include "operations/services.h"
#include "rights/gate.h"

namespace runlens {
namespace {

// Each look goes through all of the cluster's runs.
constexpr Duration kBetweenLooks = 500ms;

bool IsOver(const Run& run) { return run.final || run.lifecycle == Lifecycle::kEnded; }

std::string IdsInWords(const std::vector<RunPtr>& runs) {
  std::vector<std::string> ids;
  ids.reserve(runs.size());
  for (const RunPtr& run : runs) ids.push_back(run->id);
  return ListInWords(ids, 3);
}

LogStorePtr StoreOfAllRuns(const Cluster& cluster) {
  const LogStorePtr& kubernetes = cluster.LogsOf(System::kKubernetes);
  const LogStorePtr& nomad = cluster.LogsOf(System::kNomad);
  if (nomad == nullptr) return kubernetes;
  return cluster.sources().size() == 1 ? nomad : StoreOfBothSystems(kubernetes, nomad);
}

// The runs whose logs are read. A run that was taken in stays, and one that was left out stays out. Not thread-safe.
class SweepMembers {
 public:
  SweepMembers(Services& services, RunFilter filter, Visibility visibility, const LogFilter& lines)
      : services_(&services),
        filter_(std::move(filter)),
        visibility_(std::move(visibility)),
        reads_one_pod_each_(lines.rank || !lines.pod.empty()) {}

  // Takes in the runs that are new. Returns a sentence for each reason for which it left some out.
  std::vector<std::string> Look() {
    const std::vector<RunPtr> fresh = Refresh();
    std::vector<RunPtr> hidden;
    std::vector<RunPtr> surplus;
    std::int64_t pods = 0;
    for (const auto& [key, member] : members_) pods += member.is_over ? 0 : PodsToRead(*member.run);
    for (const RunPtr& run : fresh) {
      if (!visibility_.SeesLogs(run->system, run->ns)) {
        hidden.push_back(run);
      } else if (!surplus.empty() || (pods > 0 && pods + PodsToRead(*run) > kMostSweepPods)) {
        surplus.push_back(run);
      } else {
        pods += PodsToRead(*run);
        Admit(run);
      }
    }
    std::vector<std::string> problems;
    if (!hidden.empty()) {
      hidden_ = hidden.front();
      problems.push_back(fmt::format("left out {}, whose logs you may not read", IdsInWords(hidden)));
    }
    if (!surplus.empty()) {
      problems.push_back(fmt::format("left out {}: at most {} pods are read at once; narrow the selector",
                                     IdsInWords(surplus), kMostSweepPods));
    }
    return problems;
  }

  FollowState State() const {
    std::vector<LogSelector> selectors;
    FollowState state{.ended = !members_.empty()};
    bool knows_end = true;
    for (const auto& [key, member] : members_) {
      selectors.push_back(member.selector);
      state.ended = state.ended && member.is_over;
      state.ended_at = std::max(state.ended_at, member.run->completed_at);
      knows_end = knows_end && IsSet(member.run->completed_at);
    }
    if (!knows_end) state.ended_at = {};
    state.selector = SelectorOfSweep(std::move(selectors));
    return state;
  }

  template <typename Predicate>
  std::vector<RunPtr> RunsWhere(const Predicate& holds) const {
    std::vector<RunPtr> runs;
    for (const auto& [key, member] : members_) {
      if (holds(*member.run)) runs.push_back(member.run);
    }
    return runs;
  }

  // One that was left out for want of a right, or null.
  const RunPtr& hidden() const { return hidden_; }

 private:
  using Key = std::pair<std::string, Text>;

  struct Member {
    RunPtr run;
    std::vector<RunPod> remembered_pods;
    LogSelector selector;
    bool is_over = false;
  };

  // A pod group has no UID of its own.
  static Key KeyOf(const Run& run) { return {run.id, run.kind == "PodGroup" ? Text() : run.uid}; }

  std::int64_t PodsToRead(const Run& run) const {
    return reads_one_pod_each_ ? 1 : std::max<std::int64_t>({1, std::ssize(run.pods), run.pods_wanted});
  }

  const LogStore& StoreOf(const Run& run) const { return *services_->cluster.LogsOf(run.system); }

  // Brings the members up to date. Returns the matching runs that it has not seen before, newest first.
  std::vector<RunPtr> Refresh() {
    const Snapshot snapshot = services_->cluster.TakeSnapshot(visibility_);
    if (std::exchange(version_, snapshot.version()) == snapshot.version()) return {};
    std::vector<RunPtr> fresh;
    std::set<Key> present;
    snapshot.ForEachRun([&](const RunPtr& run) {
      // A run can stop matching for a while, as when the labels are those of its pods.
      const bool may_be_known = known_ids_.contains(run->id);
      if (!may_be_known && !filter_.MayMatch(*run)) return true;
      const Key key = KeyOf(*run);
      present.insert(key);
      if (const auto member = members_.find(key); member != members_.end()) {
        if (member->second.run != run) Select(member->second, run, snapshot);
      } else if (filter_.MayMatch(*run) && seen_.insert(key).second) {
        known_ids_.insert(run->id);
        fresh.push_back(run);
      }
      return true;
    });
    for (auto& [key, member] : members_) {
      if (present.contains(key)) continue;
      member.is_over = true;
      // The last lines of a deleted run can still be on their way to a store.
      if (!StoreOf(*member.run).OutlivesPods()) member.selector.pods.clear();
    }
    return fresh;
  }

  void Admit(const RunPtr& run) {
    Member& member = members_[KeyOf(*run)];
    member.remembered_pods = RememberedPods(*services_, StoreOf(*run), *run);
    Select(member, run, services_->cluster.TakeSnapshot(visibility_));
  }

  void Select(Member& member, const RunPtr& run, const Snapshot& snapshot) const {
    member.run = run;
    member.is_over = IsOver(*run);
    member.selector = SelectorOfPods(*run, snapshot, StoreOf(*run), member.remembered_pods);
    member.selector.run_id = run->id;
    member.selector.system = run->system;
  }

  Services* services_;
  RunFilter filter_;
  Visibility visibility_;
  bool reads_one_pod_each_;
  std::optional<std::uint64_t> version_;
  std::map<Key, Member> members_;
  std::set<Key> seen_;
  std::set<std::string> known_ids_;  // Of those.
  RunPtr hidden_;
};

FollowSource FollowSweep(SweepMembers members, std::shared_ptr<std::vector<std::string>> problems) {
  // Shared, since a reader can copy its source.
  return [members = std::make_shared<SweepMembers>(std::move(members)), problems = std::move(problems),
          state = FollowState(), next_look = std::chrono::steady_clock::time_point()]() mutable {
    if (const auto now = std::chrono::steady_clock::now(); now >= next_look) {
      next_look = now + kBetweenLooks;
      std::ranges::move(members->Look(), std::back_inserter(*problems));
      state = members->State();
    }
    return state;
  };
}

// Says which runs' lines cannot be had, or why there are none at all.
void NoteWhatLacks(const SweepMembers& members, const Cluster& cluster, std::string_view selector,
                   LogQuestion& question) {
  const auto outlives_pods = [&](const Run& run) { return cluster.LogsOf(run.system)->OutlivesPods(); };
  const std::vector<RunPtr> emptied =
      members.RunsWhere([&](const Run& run) { return run.pods.empty() && IsOver(run) && !outlives_pods(run); });
  const std::vector<RunPtr> unnamed = members.RunsWhere(
      [&](const Run& run) { return outlives_pods(run) && NamesKnownOf(run, false) == NamesKnown::kSome; });
  if (!unnamed.empty()) {
    question.gaps.push_back(fmt::format(
        "lines of deleted pods may be missing: the names of the pods of {} are not known", IdsInWords(unnamed)));
  }
  const LogSelector& all = question.query.selector;
  if (all.runs.empty()) {
    question.why_no_lines = fmt::format("no run matches the selector \"{}\"", selector);
  } else if (!emptied.empty()) {
    const Failure gone = Fail(Code::kUnavailable,
                              "no pods are left of {}; to read the logs of deleted pods, name a store with --log-store",
                              IdsInWords(emptied));
    if (emptied.size() == all.runs.size()) {
      question.why_no_lines = Result<std::string>(gone);
    } else {
      question.gaps.push_back(gone.value().message);
    }
  }
}

}  // namespace

Result<LogQuestion> QuestionOfSweep(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const Arguments& arguments = request.arguments;
  const std::string_view selector = arguments.Get("selector");
  const std::string_view ns = arguments.Get("namespace");
  Result<RunFilter> runs = RunFilter::From(request, cluster);
  RETURN_IF_ERROR(runs);
  const Scope scope = runs->scope();
  cluster.Fetch(kKindsThatMakeRuns, scope, request.stop);
  // Only now that the cluster has answered is its time known.
  Result<LogFilter> filter = ParseLogFilter(arguments, cluster.Now());
  RETURN_IF_ERROR(filter);
  LogQuestion question{.subject = fmt::format("{} in {}", selector, ns), .store = StoreOfAllRuns(cluster)};
  {
    const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
    RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope));
    question.gaps = cluster.Gaps(snapshot, kKindsThatMakeRuns, scope);
  }
  SweepMembers members(services, *std::move(runs), request.visibility, *filter);
  std::ranges::move(members.Look(), std::back_inserter(question.gaps));
  question.query = {members.State().selector, *std::move(filter), request.stop};
  if (const RunPtr& hidden = members.hidden(); hidden != nullptr && question.query.selector.runs.empty()) {
    RETURN_IF_ERROR(CheckMayReadLogs(request.caller, request.visibility, hidden->system, hidden->ns));
  }
  NoteWhatLacks(members, cluster, selector, question);
  question.follow_sweep = [&cluster, members, ns = std::string(ns)](auto problems) {
    if (!cluster.IsWatching()) cluster.StartWatching(ns, kKindsThatMakeRuns);
    return FollowSweep(members, std::move(problems));
  };
  return question;
}

}  // namespace runlens
