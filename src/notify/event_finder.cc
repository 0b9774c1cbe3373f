#include "notify/event_finder.h"

#include <algorithm>
#include <utility>

#include "cluster/brief_diagnoser.h"
#include "inventory/waiting_since.h"
#include "notify/moments.h"
#include "notify/stuck.h"

namespace runlens {
namespace {

// A crash loop looks healthy now and then, and is still one failure.
constexpr Duration kStateEndsAfter = 15min;
// A Job replaces its first failed pod after 10s, and may then do well.
constexpr Duration kTimeToRecover = 20s;
// The news of a run's end can come before that of its pods, which say why.
constexpr Duration kTimeForEvidence = 5s;
constexpr Duration kBetweenSweeps = 5s;

}  // namespace

EventFinder::EventFinder(Cluster& cluster, EventRules rules)
    : cluster_(&cluster),
      rules_(std::move(rules)),
      started_at_(std::chrono::floor<std::chrono::seconds>(cluster.Now())) {
  Sweep(cluster.TakeSnapshot(), /*is_first=*/true);
}

void EventFinder::NoteFailure(DiagnosedFailure failure) {
  const RunPtr run = failure.explained.run;
  if (!Wants(RunEvent::kFailed) || run->is_background) return;
  const bool is_dated = run->final && IsSet(run->completed_at);
  Sighting sighting{
      .event = RunEvent::kFailed,
      .name = SightingName(run->final ? "failed" : "failing", *run, is_dated ? run->completed_at : Time()),
      .at = is_dated ? run->completed_at : failure.explained.at,
      .ends_after = is_dated ? Duration::zero() : kStateEndsAfter,
      .follows = run->final ? SightingName("failing", *run) : "",
      .can_recur = run->uid == run->id,
      .run = run};
  if (failure.predates_start) sighting.at = std::min(sighting.at, before_start());
  if (sighting.at < started_at_ - kNewsLasts) return;
  const bool is_settled = failure.predates_start || (run->final && failure.explained.verdict.cause != Cause::kUnknown);
  sighting.verdict = std::move(failure.explained.verdict);
  const auto now = std::chrono::steady_clock::now();
  const auto [held, is_first] = held_.try_emplace(RunKeyOf(*run));
  if (!is_first && !run->final) sighting.at = held->second.sighting.at;
  if (is_first || run->final)
    held->second.until = now + (is_settled ? 0s : run->final ? kTimeForEvidence : kTimeToRecover);
  held->second.sighting = std::move(sighting);
  held->second.is_certain = run->final || !failure.is_new || failure.predates_start;
}

void EventFinder::NoteCheck(Explained checked) {
  if (!Wants(RunEvent::kStuck) || !IsStall(*checked.run, checked.verdict.cause)) return;
  Sighting sighting = StuckSighting(checked.run, unchecked_.contains(checked.run->id) ? before_start() : checked.at);
  sighting.verdict = std::move(checked.verdict);
  Give(std::move(sighting));
}

std::vector<Sighting> EventFinder::Look(bool is_last) {
  const Snapshot snapshot = cluster_->TakeSnapshot();
  for (const std::string& id : cursor_.Advance(snapshot).ids) {
    const RunPtr run = snapshot.FindRunById(id);
    if (run == nullptr || run->is_background) continue;
    for (Sighting& moment : MomentsOf(run, snapshot.now())) Give(std::move(moment));
  }
  if (std::chrono::steady_clock::now() >= next_sweep_at_) Sweep(snapshot, /*is_first=*/false);
  ReleaseFailures(snapshot, is_last);
  return std::exchange(found_, {});
}

std::map<std::string, Time> EventFinder::OngoingStates() const {
  std::map<std::string, Time> ongoing;
  for (const auto& [name, state] : states_) {
    if (state.is_given) ongoing[name] = state.seen_at + state.ends_after;
  }
  return ongoing;
}

// What time alone or another run's change brings about is not among the changes of a run, so it looks at all.
void EventFinder::Sweep(const Snapshot& snapshot, bool is_first) {
  next_sweep_at_ = std::chrono::steady_clock::now() + std::clamp<Duration>(rules_.stuck_after / 2, 1s, kBetweenSweeps);
  const Time now = snapshot.now();
  const auto note_going_on = [&](const std::string& name) {
    if (const auto state = states_.find(name); state != states_.end()) state->second.seen_at = now;
  };
  BriefDiagnoser diagnoser(*cluster_, snapshot);
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (run->is_background) return true;
    if (run->lifecycle == Lifecycle::kFailed) {
      note_going_on(SightingName(run->final ? "failed" : "failing", *run));
      return true;
    }
    // One that is scaled to zero does not say since when.
    if (HasEnded(*run) && !IsSet(run->completed_at)) {
      Give({.event = RunEvent::kEnded,
            .name = SightingName("stopped", *run),
            .at = is_first ? before_start() : now,
            .ends_after = kStateEndsAfter,
            .run = run});
    }
    if (!Wants(RunEvent::kStuck)) return true;
    // Before the cause, or a check that ends between the two would have its old stall taken for a new one.
    const bool was_checked = cluster_->diagnoses().WasChecked(*run);
    const Cause cause = diagnoser.CauseOf(*run);
    if (is_first && run->lifecycle == Lifecycle::kActive) unchecked_.insert(run->id);
    if (IsStall(*run, cause)) {
      note_going_on(StuckSighting(run, now).name);
      return true;
    }
    if (was_checked) unchecked_.erase(run->id);
    ConsiderStuck(run, cause, snapshot, is_first);
    return true;
  });
  std::erase_if(states_, [&](const auto& entry) {
    const State& state = entry.second;
    return state.seen_at + (state.is_given ? state.ends_after : Duration::zero()) < now;
  });
  std::erase_if(given_moments_, [&](const auto& entry) { return snapshot.FindRunById(entry.first) == nullptr; });
  std::erase_if(unchecked_, [&](const std::string& id) { return snapshot.FindRunById(id) == nullptr; });
}

void EventFinder::ConsiderStuck(const RunPtr& run, Cause cause, const Snapshot& snapshot, bool is_first) {
  const std::optional<Duration> wait = StuckAfter(*run, cause, snapshot, rules_.stuck_after);
  if (!wait) return;
  Sighting sighting = StuckSighting(run, {});
  const Time now = snapshot.now();
  State& state = states_.try_emplace(sighting.name, State{.since = is_first ? WaitingSince(*run) : now}).first->second;
  state.seen_at = now;
  sighting.at = std::max(state.since + *wait, before_start());
  if (sighting.at <= now) Give(std::move(sighting));
}

Sighting EventFinder::StuckSighting(const RunPtr& run, Time at) const {
  const bool is_active = run->lifecycle == Lifecycle::kActive;
  // After a restart it takes that long to see again that GPUs are idle.
  const Duration blind_time = is_active ? cluster_->activity_limits().idle_after : Duration::zero();
  return {.event = RunEvent::kStuck,
          .name = SightingName(is_active ? "stalled" : "stuck", *run),
          .at = at,
          .ends_after = kStateEndsAfter + blind_time,
          .run = run};
}

void EventFinder::ReleaseFailures(const Snapshot& snapshot, bool is_last) {
  const auto now = std::chrono::steady_clock::now();
  for (auto entry = held_.begin(); entry != held_.end();) {
    HeldFailure& held = entry->second;
    const RunPtr run = snapshot.FindRunById(held.sighting.run->id);
    const bool is_gone = run == nullptr || RunKeyOf(*run) != entry->first;
    // Of a run that is still there, the next server will see for itself what came of it.
    const bool is_due = now >= held.until || (is_last && is_gone);
    const bool is_given = is_due && (held.is_certain || is_gone || run->lifecycle == Lifecycle::kFailed);
    if (is_given) Give(std::move(held.sighting));
    entry = is_given || now > held.until + kStateEndsAfter ? held_.erase(entry) : std::next(entry);
  }
}

void EventFinder::Give(Sighting sighting) {
  if (!Wants(sighting.event)) return;
  if (sighting.is_state()) {
    State& state = states_[sighting.name];
    state.seen_at = cluster_->Now();
    state.ends_after = sighting.ends_after;
    if (std::exchange(state.is_given, true)) return;
  } else if (!given_moments_[sighting.run->id].insert(sighting.name).second) {
    return;
  }
  found_.push_back(std::move(sighting));
}

}  // namespace runlens
