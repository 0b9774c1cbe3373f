#include <algorithm>
#include <span>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "sources/nomad/decode.h"

namespace runlens {
namespace {

using Phase = ContainerState::Phase;

constexpr std::size_t kShortIdLength = 8;
constexpr std::size_t kMostMessageBytes = 600;
constexpr std::string_view kRoutineEvents[] = {"Received", "Task Setup", "Killed", "Downloading Artifacts", "Driver"};
constexpr std::string_view kStartFailures[] = {"Driver Failure", "Failed Artifact Download", "Setup Failure",
                                               "Failed Validation", "Task hook failed"};

struct StatusRow {
  std::string_view client_status;
  Pod::Phase phase;
  std::string_view reason;
};

constexpr StatusRow kStatuses[] = {
    {"running", Pod::Phase::kRunning, ""},         {"complete", Pod::Phase::kSucceeded, ""},
    {"failed", Pod::Phase::kFailed, ""},           {"lost", Pod::Phase::kFailed, "NodeLost"},
    {"unknown", Pod::Phase::kUnknown, "NodeLost"},
};

Time TimeOfText(const Json& text) { return std::max(ParseRfc3339(text.string()).value_or(Time{}), Time{}); }

void AddEvents(const Text& task, const Json& state, TextPool& pool, std::vector<TaskEvent>& events) {
  for (const Json& event : state["Events"].items()) {
    const std::string& type = event["Type"].string();
    if (std::ranges::count(kRoutineEvents, type) > 0) continue;
    const std::string message = MaskSecrets(Trim(event["DisplayMessage"].string()));
    events.push_back({.task = task,
                      .type = pool.Intern(type),
                      .message = pool.Intern(CutInMiddle(message, kMostMessageBytes)),
                      .at = TimeOfNanos(event["Time"]),
                      .exit_code = static_cast<std::int32_t>(event["ExitCode"].integer()),
                      .signal = static_cast<std::int32_t>(event["Signal"].integer()),
                      .fails_task = event["FailsTask"].boolean(),
                      .out_of_memory = event["Details"]["oom_killed"].string() == "true"});
  }
}

// What a task's events say of its latest tries.
struct TaskHistory {
  ContainerState exit;
  Text start_failure;  // Only while no start has followed it.
};

TaskHistory Replay(std::span<const TaskEvent> events) {
  TaskHistory history;
  Time started_at;
  for (const TaskEvent& event : events) {
    const bool is_template = event.type == "Template" || (event.type == "Killing" && event.fails_task);
    if (event.type == "Started") {
      started_at = event.at;
      history.start_failure = {};
    } else if (event.type == "Terminated") {
      history.exit = {.phase = Phase::kTerminated,
                      .exit_code = event.exit_code,
                      .reason = event.out_of_memory ? "OOMKilled" : "",
                      .started_at = started_at,
                      .finished_at = event.at};
    } else if (std::ranges::count(kStartFailures, event.type.view()) > 0 || (is_template && !IsSet(started_at))) {
      history.start_failure = event.message;
    }
  }
  return history;
}

ContainerStatus StatusOf(const Text& task, const Json& state, std::span<const TaskEvent> events) {
  const TaskHistory history = Replay(events);
  ContainerStatus status{.name = task, .restarts = static_cast<std::int32_t>(state["Restarts"].integer())};
  const std::string& stage = state["State"].string();
  if (stage == "dead" && history.exit.is_terminated()) {
    status.state = history.exit;
    return status;
  }
  status.previous = history.exit;
  if (stage == "running") {
    status.state = {.phase = Phase::kRunning, .started_at = TimeOfText(state["StartedAt"])};
    status.ready = true;
  } else if (!history.start_failure.empty()) {
    status.state = {.phase = Phase::kWaiting, .reason = "TaskStartFailed", .message = history.start_failure};
  } else {
    // Nomad counts a restart when it decides on it, so two mean that the task has exited twice.
    const bool keeps_exiting = stage == "pending" && history.exit.is_terminated() && status.restarts >= 2;
    status.state = {.phase = Phase::kWaiting, .reason = keeps_exiting ? "CrashLoopBackOff" : ""};
  }
  return status;
}

Container ContainerOf(const Text& task, const Json& resources, const Json& lifecycle, TextPool& pool) {
  Container container{.name = task};
  if (lifecycle.is_object()) {
    container.role = lifecycle["Sidecar"].boolean() ? Container::Role::kSidecar : Container::Role::kInit;
  }
  if (!resources.is_object()) return container;
  const Text memory = pool.Intern("memory");
  container.requests[pool.Intern(kNomadCpu)] = resources["Cpu"]["CpuShares"].integer();
  container.requests[memory] = BytesOfMegabytes(resources["Memory"]["MemoryMB"]);
  container.limits[memory] = std::max(container.requests[memory], BytesOfMegabytes(resources["Memory"]["MemoryMaxMB"]));
  for (const Json& device : resources["Devices"].items()) {
    if (device["Type"].string() != "gpu") continue;
    container.requests[pool.Intern(kNomadGpus)] += std::ssize(device["DeviceIDs"].items());
  }
  return container;
}

PodSpecPtr SpecOf(const Json& allocation, TextPool& pool) {
  const Json& allocated = allocation["AllocatedResources"];
  auto spec = std::make_shared<PodSpec>();
  spec->restart_policy = pool.Intern("OnFailure");
  // A job's own list of allocations has no resources, and one that no client has seen yet has no task states.
  const Json& tasks = allocated["Tasks"].is_object() ? allocated["Tasks"] : allocation["TaskStates"];
  for (const auto& [task, unused] : tasks.members()) {
    spec->containers.push_back(
        ContainerOf(pool.Intern(task), allocated["Tasks"][task], allocated["TaskLifecycles"][task], pool));
    AddResources(spec->requests, spec->containers.back().requests);
  }
  return spec;
}

void ReadTasks(const Json& states, TextPool& pool, Allocation& allocation) {
  for (const auto& [name, state] : states.members()) {
    const Text task = pool.Intern(name);
    const std::size_t first = allocation.events.size();
    AddEvents(task, state, pool, allocation.events);
    allocation.statuses.push_back(StatusOf(task, state, std::span(allocation.events).subspan(first)));
    const Time started_at = TimeOfText(state["StartedAt"]);
    if (IsSet(started_at) && (!IsSet(allocation.started_at) || started_at < allocation.started_at)) {
      allocation.started_at = started_at;
    }
  }
  std::ranges::stable_sort(allocation.events, {}, &TaskEvent::at);
}

void ReadStatus(const Json& allocation, TextPool& pool, Allocation& decoded) {
  const auto* row = std::ranges::find(kStatuses, allocation["ClientStatus"].string(), &StatusRow::client_status);
  if (row != std::end(kStatuses)) {
    decoded.phase = row->phase;
    decoded.reason = pool.Intern(row->reason);
  }
  // Nomad calls it complete.
  if (Contains(allocation["ClientDescription"].string(), "exceeded max_run_duration")) {
    decoded.phase = Pod::Phase::kFailed;
    decoded.reason = pool.Intern(kNomadPastDeadline);
    decoded.message = pool.Intern("it ran past its max_run_duration");
  }
  const std::string& desired = allocation["DesiredStatus"].string();
  if (desired == "stop" || desired == "evict") {
    decoded.deletion_due_at = std::max(TimeOfNanos(allocation["ModifyTime"]), Time(1s));
  }
  const Json& judged = allocation["DeploymentStatus"];
  decoded.is_canary = judged["Canary"].boolean();
  if (judged["Healthy"].is_bool()) decoded.healthy = judged["Healthy"].boolean();
  decoded.judged_at = TimeOfText(judged["Timestamp"]);
  decoded.is_replaced = !allocation["NextAllocation"].string().empty();
  decoded.will_be_retried = !allocation["FollowupEvalID"].string().empty();
  for (const Json& retry : allocation["RescheduleTracker"]["Events"].items()) {
    decoded.retried_at.push_back(TimeOfNanos(retry["RescheduleTime"]));
  }
  decoded.is_migrated = allocation["DesiredTransition"]["Migrate"].boolean();
  decoded.preempted_by = allocation["PreemptedByAllocation"].string();
  const bool is_ready = decoded.phase == Pod::Phase::kRunning && decoded.healthy.value_or(true);
  decoded.conditions.push_back({.type = pool.Intern("Ready"), .status = pool.Intern(is_ready ? "True" : "False")});
}

}  // namespace

Allocation DecodeAllocation(const Json& allocation, TextPool& pool) {
  Allocation decoded;
  decoded.system = System::kNomad;
  decoded.ns = pool.Intern(allocation["Namespace"].string());
  decoded.uid = allocation["ID"].string();
  decoded.name = decoded.uid.view().substr(0, kShortIdLength);
  decoded.created_at = TimeOfNanos(allocation["CreateTime"]);
  decoded.job = pool.Intern(allocation["JobID"].string());
  decoded.group = pool.Intern(allocation["TaskGroup"].string());
  decoded.slot = allocation["Name"].string();
  decoded.node = pool.Intern(allocation["NodeName"].string());
  decoded.node_id = pool.Intern(allocation["NodeID"].string());
  decoded.deployment_id = pool.Intern(allocation["DeploymentID"].string());
  if (allocation["JobVersion"].is_integer()) decoded.job_version = allocation["JobVersion"].integer();
  decoded.create_index = allocation["CreateIndex"].integer();
  decoded.modify_index = allocation["ModifyIndex"].integer();
  decoded.owners.push_back({.kind = pool.Intern("Nomad"),
                            .name = decoded.job,
                            .uid = pool.Intern(JobUid(decoded.ns, decoded.job)),
                            .is_controller = true});
  decoded.labels[pool.Intern("nomad/group")] = decoded.group;
  decoded.spec = SpecOf(allocation, pool);
  ReadStatus(allocation, pool, decoded);
  ReadTasks(allocation["TaskStates"], pool, decoded);
  return decoded;
}

}  // namespace runlens
