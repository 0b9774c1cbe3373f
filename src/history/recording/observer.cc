#include "history/recording/observer.h"

#include <algorithm>
#include <utility>

#include "cluster/read_runs.h"
#include "history/records/notes.h"
#include "history/records/observation.h"
#include "history/records/periods.h"
#include "history/store/tags.h"

namespace runlens {
namespace {

constexpr std::size_t kObservationsAtOnce = 100;
// While the store is down. Past this, the time shows as a gap, and the runs are read from the cluster afterwards.
constexpr std::size_t kMostUnstored = 20'000;
constexpr Duration kListingInterval = 10min;
// Each kind has a watch of its own, so a pod can come a moment before its owner, and look like another run.
constexpr Duration kOwnersLag = 3s;

// What is forbidden stays so, and is no reason to stop recording the rest.
bool HidesChanges(const Coverage& coverage) {
  const bool has_failed = coverage.state == Coverage::State::kUnread && !coverage.error.message.empty() &&
                          coverage.error.code != Code::kForbidden;
  return (has_failed || coverage.state == Coverage::State::kStale) &&
         std::ranges::count(kKindsThatMakeRuns, coverage.collection.kind) > 0;
}

bool HasFullView(System system, const Snapshot& snapshot) {
  return std::ranges::none_of(snapshot.coverage(), [&](const Coverage& coverage) {
    return coverage.collection.system == system && HidesChanges(coverage);
  });
}

std::vector<WatchPeriod> PlacesInView(const Snapshot& snapshot, bool is_recorded) {
  const Time now = WholeSeconds(snapshot.now());
  std::vector<WatchPeriod> places;
  for (const Coverage& coverage : snapshot.coverage()) {
    const Collection& pods = coverage.collection;
    if (pods.kind == Kind::kPod && coverage.state == Coverage::State::kComplete && HasFullView(pods.system, snapshot))
      places.push_back({pods.system, pods.ns, {now, now}});
  }
  if (places.empty() && is_recorded) places.push_back({.period = {now, now}});
  return places;
}

}  // namespace

bool RunObserver::Look() {
  const Cluster& cluster = *cluster_;
  if (!cluster.IsSynced()) return false;
  if (outbox_->size() >= kMostUnstored) {
    watches_.clear();
    return false;
  }
  const Snapshot snapshot = cluster.TakeSnapshot();
  // A machine that was asleep saw nothing, and its watches may not know yet.
  std::erase_if(watches_,
                [&](const WatchPeriod& watch) { return watch.period.to + kLongestWatchSilence < snapshot.now(); });
  BriefDiagnoser diagnoser(*cluster_, snapshot);
  std::vector<std::string> changed = ChangedRuns(snapshot);
  NoteLeftovers(changed, snapshot);
  for (Known& known : std::exchange(departing_, {})) Retire(std::move(known), snapshot, diagnoser);
  for (const std::string& id : std::exchange(first_, {})) Consider(id, false, snapshot, diagnoser);
  for (const std::string& id : changed) Consider(id, changed.size() > kObservationsAtOnce, snapshot, diagnoser);
  for (std::size_t told = 0;
       !backlog_.empty() && told < kObservationsAtOnce && outbox_->size() < 8 * kObservationsAtOnce;
       backlog_.erase(backlog_.begin())) {
    const auto known = known_.find(backlog_.begin()->second->id);
    if (known == known_.end() || !known->second.is_due) continue;
    Tell(known->second, snapshot, diagnoser);
    ++told;
  }
  KeepWatches(snapshot);
  return !backlog_.empty();
}

void RunObserver::StartOver() {
  known_.clear();
  departing_.clear();
  backlog_.clear();
  watches_.clear();
  cursor_ = {};
}

std::vector<std::string> RunObserver::ChangedRuns(const Snapshot& snapshot) {
  auto [ids, is_whole] = cursor_.Advance(snapshot);
  if (!is_whole) return ids;
  std::erase_if(ids, [&](const std::string& id) { return known_.contains(id); });
  for (const auto& [id, known] : known_) {
    if (snapshot.FindRunById(id) != known.run) ids.emplace_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

void RunObserver::NoteLeftovers(std::vector<std::string>& changed, const Snapshot& snapshot) {
  std::set<std::string> affected;
  for (const std::string& id : changed) {
    if (const auto former = leftovers_.find(id); former != leftovers_.end()) affected.insert(former->second);
  }
  std::erase_if(leftovers_, [&](const auto& entry) {
    const RunPtr run = snapshot.FindRunById(entry.first);
    return run == nullptr || run->root != nullptr;
  });
  const auto note_those_of = [&](const Run& before) {
    for (const OwnerPtr& owner : before.owners) {
      for (const RunPtr& run : snapshot.RunsNamed(owner->name)) {
        if (run->uid == owner->uid && run->root == nullptr && run->uid != before.uid) leftovers_[run->id] = before.id;
      }
    }
  };
  for (const std::string& id : changed) {
    if (const auto known = known_.find(id); known != known_.end()) note_those_of(*known->second.run);
    affected.erase(id);
  }
  for (const Known& known : departing_) note_those_of(*known.run);
  changed.insert(changed.end(), affected.begin(), affected.end());
}

// `run` with the pods that it had `before`, and that the inventory now has elsewhere only because an owner of theirs
// is gone. If `run` is null, a run of just those pods, or null without any.
RunPtr RunObserver::WithStrays(const RunPtr& run, const Run& before, const Snapshot& snapshot) const {
  if (run != nullptr && leftovers_.empty()) return run;
  std::set<RunPtr> holders;
  for (const RunPod& member : before.pods) {
    const Object* pod = snapshot.FindByUid(member.pod->uid);
    const RunPtr holder = pod == nullptr ? nullptr : snapshot.RunOf(*pod);
    if (holder == nullptr || holder == run || holder->root != nullptr) continue;
    const auto former = leftovers_.find(holder->id);
    if (holder->uid == before.uid || (former != leftovers_.end() && former->second == before.id))
      holders.insert(holder);
  }
  if (holders.empty()) return run;
  auto whole = std::make_shared<Run>(run != nullptr ? *run : before);
  if (run == nullptr) {
    whole->pods.clear();
    whole->root = nullptr;
    whole->outcome = Run::Outcome::kStopped;
    whole->lifecycle = Lifecycle::kEnded;
  }
  for (const RunPtr& holder : holders) whole->pods.insert(whole->pods.end(), holder->pods.begin(), holder->pods.end());
  return whole;
}

// For a run that its id no longer leads to. It is deleted once its last pod has gone.
void RunObserver::Retire(Known known, const Snapshot& snapshot, BriefDiagnoser& diagnoser) {
  const Time now = WholeSeconds(snapshot.now());
  if (known.is_due) Tell(known, snapshot, diagnoser);
  const Run& before = *known.run;
  const auto is_renamed = [&](const RunPtr& run) {
    return run->uid == before.uid && run->ns == before.ns && run->id != before.id;
  };
  if (std::ranges::any_of(snapshot.RunsNamed(before.name), is_renamed)) return;
  const bool is_watched = IsWatched(before);
  RunPtr rest = WithStrays(nullptr, before, snapshot);
  if (rest == nullptr) return outbox_->Add(DeletionOf(IdentityOf(before), now, is_watched ? now : Time(), !is_watched));
  const bool has_changed =
      !before.is_leftover() || !std::ranges::is_permutation(rest->pods, before.pods, {}, &RunPod::pod, &RunPod::pod);
  known.run = std::move(rest);
  known.absent_since = is_watched ? now : Time();
  if (has_changed) Tell(known, snapshot, diagnoser);
  departing_.push_back(std::move(known));
}

void RunObserver::Consider(const std::string& run_id, bool may_put_off, const Snapshot& snapshot,
                           BriefDiagnoser& diagnoser) {
  const Time now = WholeSeconds(snapshot.now());
  RunPtr run = snapshot.FindRunById(run_id);
  if (run != nullptr && (!IsWorthRecording(*run) || leftovers_.contains(run_id))) run = nullptr;
  auto entry = known_.extract(run_id);
  Known known = entry.empty() ? Known() : std::move(entry.mapped());
  if (known.run != nullptr && (run == nullptr || run->uid != known.run->uid))
    Retire(std::exchange(known, {}), snapshot, diagnoser);
  if (known.run != nullptr) run = WithStrays(run, *known.run, snapshot);
  if (run == nullptr) return;
  const bool may_lack_owners = run->root == nullptr && run->uid != run->id && !cluster_->IsRecorded() &&
                               std::chrono::abs(snapshot.now() - run->created_at) < kOwnersLag;
  if (known.run == nullptr && may_lack_owners && run->lifecycle != Lifecycle::kFailed) {
    first_.insert(run_id);
    return;
  }
  if (!known.is_due) known.absent_since = IsWatched(*run) ? now : Time();
  if (may_put_off && !known.is_due) backlog_.emplace(RowIdOf(run->uid), run);
  known.is_due = true;
  known.run = run;
  if (!may_put_off) Tell(known, snapshot, diagnoser);
  known_.emplace(run->id, std::move(known));
}

void RunObserver::Tell(Known& known, const Snapshot& snapshot, BriefDiagnoser& diagnoser) {
  RunRecord observation = ObserveRun(known.run, snapshot, diagnoser);
  observation.absent_since = known.absent_since;
  observation.follows_gap = !IsSet(known.absent_since);
  outbox_->Add(std::move(observation));
  known.is_due = false;
}

bool RunObserver::IsWatched(const Run& run) const {
  return std::ranges::any_of(watches_, [&](const WatchPeriod& watch) { return watch.Covers(run.system, run.ns); });
}

void RunObserver::KeepWatches(const Snapshot& snapshot) {
  std::vector<WatchPeriod> places = PlacesInView(snapshot, cluster_->IsRecorded());
  for (WatchPeriod& place : places) {
    const auto going_on = std::ranges::find_if(
        watches_, [&](const WatchPeriod& watch) { return watch.system == place.system && watch.ns == place.ns; });
    if (going_on != watches_.end()) place.period.from = going_on->period.from;
    if (going_on == watches_.end()) next_listing_at_ = {};
  }
  watches_ = std::move(places);
  const bool saw_openrl = std::exchange(sees_openrl_, HasFullView(System::kOpenRl, snapshot));
  if (sees_openrl_ && !saw_openrl) next_listing_at_ = {};
  if (!backlog_.empty()) return;
  const auto now = std::chrono::steady_clock::now();
  const bool is_listing_due = now >= next_listing_at_ && !watches_.empty();
  if (is_listing_due) next_listing_at_ = now + kListingInterval;
  outbox_->ConfirmWatches(watches_, is_listing_due ? std::optional(ListRuns(snapshot)) : std::nullopt);
}

RunListing RunObserver::ListRuns(const Snapshot& snapshot) const {
  RunListing listing{WholeSeconds(snapshot.now()), watches_, sees_openrl_};
  for (const auto& [id, known] : known_) listing.row_ids.push_back(RowIdOf(known.run->uid));
  for (const Known& known : departing_) listing.row_ids.push_back(RowIdOf(known.run->uid));
  for (const Coverage& coverage : snapshot.coverage()) {
    Collection list = coverage.collection;
    if (list.kind != Kind::kOwner || coverage.error.code != Code::kForbidden) continue;
    // What is forbidden in all namespaces can have been read in one.
    const auto was_read = [&](const WatchPeriod& place) {
      return std::ranges::any_of(snapshot.coverage(), [&](const Coverage& other) {
        return other.collection.resource == list.resource && other.collection.ns == place.ns &&
               other.state == Coverage::State::kComplete;
      });
    };
    if (std::ranges::none_of(watches_, was_read)) listing.forbidden.push_back(std::move(list));
  }
  std::ranges::sort(listing.row_ids);
  return listing;
}

}  // namespace runlens
