#include "diagnose/run_activity.h"
#include <algorithm>
#include <set>
#include "diagnose/progress.h"

namespace runlens {

namespace {

constexpr std::size_t kRolesHeardFirst = 3;
constexpr std::size_t kMostPodsHeard = 8;
constexpr std::size_t kMostContainersInPod = 3;
constexpr Duration kFreshNews = 10min;

// Often only one rank prints steps: the first of some role or, with pipeline stages, the very last.
// Returns how many of `pods` are such ones, after moving them to the front.
std::size_t PutLikeliestFirst(std::vector<const RunPod*>& pods) {
  std::set<Text> roles;
  std::set<const RunPod*> likeliest;
  for (const RunPod* member : pods) {
    if ((roles.size() < kRolesHeardFirst && roles.insert(member->role).second) || member == pods.back())
      likeliest.insert(member);
  }
  std::ranges::stable_partition(pods, [&](const RunPod* member) { return likeliest.contains(member); });
  return likeliest.size();
}

// What goes on printing whatever becomes of the work.
bool IsHelperContainer(std::string_view name) {
  constexpr std::string_view kEndings[] = {"-agent",     "exporter", "collector", "tensorboard",
                                           "fluent-bit", "fluentd",  "promtail"};
  return IsInjectedSidecar(name) ||
         std::ranges::any_of(kEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

// False if a log of it is still to be read.
bool Hear(const RunPod& member, Inquiry& inquiry, RunActivity& activity) {
  bool has_all = true;
  std::size_t containers = 0;
  const auto is_main = [](const Container& container) { return container.role == Container::Role::kMain; };
  const bool has_several = std::ranges::count_if(member.pod->spec->containers, is_main) > 1;
  ++activity.pods_read;
  for (const Container& container : member.pod->spec->containers) {
    const ContainerStatus* status = member.pod->FindStatus(container.name);
    if (!is_main(container) || (has_several && IsHelperContainer(container.name)) || status == nullptr ||
        !status->state.is_running() || ++containers > kMostContainersInPod)
      continue;
    const LogReading* reading = inquiry.Read({.pod = member.pod, .container = container.name, .is_for_activity = true});
    has_all &= reading != nullptr;
    if (reading == nullptr) continue;
    if (activity.error.empty()) activity.error = reading->error;
    if (!reading->activity) continue;
    activity.logs.push_back(&*reading->activity);
    activity.sources.push_back({&member, container.name});
  }
  return has_all;
}

Time LastNewsIn(const RunActivity& activity, Time started_at) {
  for (const LogActivity* log : activity.logs) started_at = std::max(started_at, log->last_news_at);
  return started_at;
}

// A server counts many things, and then waits for the next request.
bool IsSurelyTraining(const LogActivity& log) {
  return log.confidence == Confidence::kHigh && log.progress && log.progress->total;
}

void Conclude(const Inquiry& inquiry, RunActivity& activity) {
  const Time now = inquiry.snapshot.now();
  const Time started_at = LastStartOf(inquiry.run);
  if (activity.logs.empty()) return;
  if (activity.error.empty()) activity.quiet_since = LastNewsIn(activity, started_at);
  if (RunsForEver(inquiry.run) &&
      std::ranges::none_of(activity.logs, [](const LogActivity* log) { return IsSurelyTraining(*log); }))
    return;
  if (activity.error.empty()) activity.pause = MeasurePause(activity.logs, started_at, now, inquiry.limits);
  const std::optional<std::size_t> leading = FindLeadingLog(activity.logs);
  if (!leading) return;
  Progress& progress = activity.progress.emplace(*activity.logs[*leading]->progress);
  if (progress.expected_end < now || (activity.pause && activity.pause->IsHang(now))) progress.expected_end = {};
}

}  // namespace

RunActivity InquireIntoActivity(Inquiry& inquiry) {
  RunActivity activity;
  if (inquiry.is_brief()) return activity;
  std::vector<const RunPod*> pods;
  for (const RunPod& member : inquiry.run.pods) {
    if (member.is_current && member.health == PodHealth::kRunning) pods.push_back(&member);
  }
  activity.pods_running = pods.size();
  const auto hear_until = [&](std::size_t end) {
    bool has_all = true;
    while (activity.pods_read < std::min(end, pods.size()))
      has_all &= Hear(*pods[activity.pods_read], inquiry, activity);
    return has_all;
  };
  if (!hear_until(PutLikeliestFirst(pods))) return {};
  // Silence counts only when it is everyone's.
  const Duration quiet_for = inquiry.snapshot.now() - LastNewsIn(activity, LastStartOf(inquiry.run));
  const bool is_quiet = quiet_for >= std::min(kFreshNews, inquiry.limits.stall_after.value_or(kFreshNews));
  if (is_quiet && activity.error.empty() && !hear_until(kMostPodsHeard)) return {};
  Conclude(inquiry, activity);
  return activity;
}

Time LastStartOf(const Run& run) {
  Time last;
  for (const RunPod& member : run.pods) {
    for (const ContainerStatus& status : member.pod->statuses) {
      if (member.is_current && status.state.is_running()) last = std::max(last, status.state.started_at);
    }
  }
  return last;
}

bool RunsForEver(const Run& run) {
  return std::ranges::all_of(run.pods,
                             [](const RunPod& member) { return member.pod->spec->restart_policy == "Always"; });
}

}  // namespace runlens
