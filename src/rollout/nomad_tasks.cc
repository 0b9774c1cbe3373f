#include "rollout/nomad_tasks.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace runlens {
namespace {

std::optional<Loss> LossOfAllocation(const Allocation& allocation, const NomadJob& job) {
  const std::optional<NomadFault> fault = FindFault(allocation, job);
  if (!fault || !TraitsOf(fault->cause).takes_its_place) return std::nullopt;
  return Loss{allocation.uid.str(), fault->cause, fmt::format("{}: {}", PlaceOf(allocation), fault->what)};
}

// What fails once Nomad has begun to stop an allocation, such as a poststop task, says nothing of how it ran.
bool CameWithItsStop(const NomadFault& fault, const Allocation& allocation) {
  return std::ranges::any_of(allocation.events,
                             [&](const TaskEvent& event) { return event.type == "Killing" && event.at < fault.at; });
}

bool HasLasted(const ContainerStatus& task, const Settling& settling) {
  return settling.HasLasted(task.state.started_at, task.state.finished_at);
}

// An update in place gives an allocation a newer version.
bool RanUnder(const Allocation& allocation, const NomadJob& job, const NomadJob& next) {
  return allocation.job_version == job.version ||
         (allocation.job_version > job.version && allocation.create_index < next.modify_index);
}

// Nomad's own revert keeps the time of the version that it copies.
Time ReplacedAt(const NomadJob& job, const NomadJob& next, const Settling& settling) {
  return next.submitted_at > job.submitted_at ? next.submitted_at : settling.now();
}

// Whether `task` had exited by then, and had not stayed up again.
bool WasShakyAt(Time then, const Allocation& allocation, const Text& task, const Settling& settling) {
  bool has_exited = false;
  Time back_at;
  for (const TaskEvent& event : allocation.events) {
    if (event.task != task || event.at > then) continue;
    if (event.type == "Started") back_at = event.at;
    if (event.type != "Terminated") continue;
    has_exited = true;
    back_at = {};
  }
  return has_exited && !settling.HasLasted(back_at, then);
}

// By what replaced it under the same version.
bool WasMadeGood(const Allocation& failed, const NomadJob& job, const NomadJob& next, const JobRecord& record,
                 const Settling& settling) {
  return std::ranges::any_of(record.allocations, [&](const AllocationPtr& later) {
    const bool has_its_place = later->slot == failed.slot && later->create_index > failed.create_index &&
                               (!job.runs_on_every_node() || later->node_id == failed.node_id);
    const auto has_lasted = [&](const ContainerStatus& task) {
      return !MustStayUp(*later, job, task.name) || HasLasted(task, settling);
    };
    return has_its_place && RanUnder(*later, job, next) && IsSet(later->started_at) &&
           std::ranges::all_of(later->statuses, has_lasted);
  });
}

}  // namespace

bool IsUp(const Allocation& allocation, const NomadJob& job) {
  const auto is_down = [&](const ContainerStatus& task) {
    return !task.state.is_running() && MustStayUp(allocation, job, task.name);
  };
  return allocation.is_live() && allocation.phase == Pod::Phase::kRunning &&
         std::ranges::none_of(allocation.statuses, is_down);
}

std::vector<Unproven> FindUnproven(const NomadJob& job, std::span<const Allocation* const> last) {
  std::vector<Unproven> unproven;
  for (const Allocation* allocation : last) {
    const bool has_check = std::ranges::count(job.checked_groups, allocation->group) > 0;
    for (const ContainerStatus& task : allocation->statuses) {
      // Nomad judges an allocation once, and only in a deployment.
      const bool is_checked =
          has_check && allocation->healthy == true &&
          (task.restarts == 0 || (task.state.is_running() && task.state.started_at <= allocation->judged_at));
      if (is_checked || !allocation->is_live() || !MustStayUp(*allocation, job, task.name)) continue;
      // The allocation's own time is by the server's clock, and bounds that of a slow node.
      const Time started_at = std::max(task.state.started_at, allocation->created_at);
      unproven.push_back({.id = fmt::format("{}/{}", allocation->uid, task.name),
                          .role = fmt::format("{}/{}", allocation->group, task.name),
                          .place = PlaceOf(*allocation),
                          .doubt = task.restarts > 0 ? fmt::format("task {} has restarted", task.name)
                                                     : fmt::format("group {} has no health check", allocation->group),
                          .started_at = task.state.is_running() ? started_at : Time{},
                          .has_restarted = task.restarts > 0});
    }
  }
  return unproven;
}

bool WasLeftBroken(const Allocation& allocation, const NomadFault& fault, const NomadJob& job, const NomadJob& next,
                   const JobRecord& record, const Settling& settling) {
  if (TraitsOf(fault.cause).takes_its_place || CameWithItsStop(fault, allocation)) return false;
  // What an allocation does after an update in place is the newer version's doing.
  if (allocation.job_version != job.version &&
      !(RanUnder(allocation, job, next) &&
        WasShakyAt(ReplacedAt(job, next, settling), allocation, fault.task, settling)))
    return false;
  const ContainerStatus* task = allocation.FindStatus(fault.task);
  if (task != nullptr && task->state.started_at > fault.at && HasLasted(*task, settling)) return false;
  return !WasMadeGood(allocation, job, next, record, settling);
}

bool WasCutShort(const NomadJob& job, const NomadJob& next, const JobRecord& record, const Settling& settling) {
  const Time replaced_at = ReplacedAt(job, next, settling);
  using Role = std::pair<Text, Text>;   // A group and a task.
  using Place = std::pair<Text, Text>;  // A slot and, for a job on every node, the node.
  std::map<Role, Duration> longest_in_role;
  std::map<std::pair<Role, Place>, Duration> longest_in_place;
  for (const AllocationPtr& allocation : record.allocations) {
    const bool was_checked = std::ranges::count(job.checked_groups, allocation->group) > 0;
    // Beside the next version's canaries, Nomad still places allocations of this one.
    const bool is_from_its_time =
        allocation->create_index >= job.create_index && allocation->create_index < next.modify_index;
    if (was_checked || !is_from_its_time || !RanUnder(*allocation, job, next)) continue;
    const Place place(allocation->slot, job.runs_on_every_node() ? allocation->node_id : Text());
    for (const ContainerStatus& task : allocation->statuses) {
      if (!MustStayUp(*allocation, job, task.name) || !IsSet(task.state.started_at)) continue;
      // A task keeps only its latest start, and a restart can have been asked for.
      const Time from = std::max(task.restarts > 0 ? Time() : task.state.started_at, allocation->created_at);
      const Time until = IsSet(task.state.finished_at) ? std::min(task.state.finished_at, replaced_at) : replaced_at;
      const Role role(allocation->group, task.name);
      for (Duration* longest : {&longest_in_role[role], &longest_in_place[{role, place}]})
        *longest = std::max<Duration>(*longest, until - from);
    }
  }
  return std::ranges::any_of(longest_in_place, [&](const auto& entry) {
    return !settling.IsEnough(entry.second) && !settling.VouchesForOthers(longest_in_role.at(entry.first.first));
  });
}

Foothold FootholdOf(const NomadJob& job, std::span<const Allocation* const> last, const JobRecord& record) {
  Foothold foothold;
  for (const AllocationPtr& allocation : record.allocations) {
    if (allocation->job_version != job.version) continue;
    if (std::optional<Loss> loss = LossOfAllocation(*allocation, job)) foothold.losses.push_back(*std::move(loss));
  }
  const auto has_place = [](const Allocation* a) { return (a->is_live() && a->reason.empty()) || a->has_succeeded(); };
  foothold.is_placed = !last.empty() && std::ranges::all_of(last, has_place);
  foothold.is_running = foothold.is_placed && std::ranges::count(last, Pod::Phase::kRunning, &Allocation::phase) > 0;
  return foothold;
}

}  // namespace runlens
