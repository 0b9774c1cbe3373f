#include "diagnose/nomad/nomad_faults.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/words.h"

namespace runlens {
namespace {

struct StartFailure {
  std::string_view event;
  std::string_view predicate;
};

constexpr StartFailure kStartFailures[] = {
    {"Driver Failure", "could not start"},       {"Failed Artifact Download", "could not fetch its artifact"},
    {"Setup Failure", "could not be set up"},    {"Failed Validation", "is not valid"},
    {"Task hook failed", "could not be set up"},
};

// Nomad wraps a driver's error in its own plumbing.
std::string_view WithoutPlumbing(std::string_view message) {
  return Contains(message, "desc = ") ? After(message, "desc = ") : message;
}

const PodSet* GroupOf(const NomadJob& job, const Text& name) {
  const auto group = std::ranges::find(job.pod_sets, name, &PodSet::name);
  return group == job.pod_sets.end() ? nullptr : &*group;
}

NomadFault OfExit(const TaskEvent& exit, const Allocation& allocation) {
  const ContainerStatus* status = allocation.FindStatus(exit.task);
  NomadFault fault{.cause = status != nullptr && status->restarts > 0 ? Cause::kCrashLoop : Cause::kApplicationError,
                   .what = fmt::format("task {} exited {}", exit.task, exit.exit_code),
                   .exit_code = exit.exit_code,
                   .is_in_log = true};
  if (exit.out_of_memory) {
    return {.cause = Cause::kMemoryLimit, .what = fmt::format("task {} was killed at its memory limit", exit.task)};
  }
  if (exit.signal != 0) {
    fault.what = fmt::format("task {} was killed by signal {}", exit.task, exit.signal);
  } else if (exit.exit_code == 0) {
    fault.what += ", but a service has to stay up";
  }
  return fault;
}

std::optional<NomadFault> OfFailedStart(const TaskEvent& event, bool has_started) {
  const auto fault = [&](Cause cause, std::string_view predicate) {
    return NomadFault{
        .cause = cause,
        .what = fmt::format("task {} {}: {}", event.task, predicate, Cite(WithoutPlumbing(event.message)))};
  };
  const auto* row = std::ranges::find(kStartFailures, event.type.view(), &StartFailure::event);
  if (row != std::end(kStartFailures)) {
    const bool is_pull = event.type == "Driver Failure" && ContainsIgnoringCase(event.message, "failed to pull");
    return fault(is_pull ? Cause::kImagePullFailed : Cause::kStartFailed, row->predicate);
  }
  if (event.type == "Killing" && event.fails_task) {
    return fault(Cause::kStartFailed, has_started ? "was stopped" : "could not start");
  }
  if (event.type == "Template" && !has_started && Contains(event.message, "Missing")) {
    return fault(Cause::kStartFailed, "waits for a value that its template needs");
  }
  if (event.type == "Restart Signaled" && Contains(event.message, "healthcheck")) {
    NomadFault restarted = fault(Cause::kHealthCheckFailed, "was restarted");
    restarted.blames_check = true;
    return restarted;
  }
  return std::nullopt;
}

struct TaskStory {
  std::optional<NomadFault> fault;  // The latest.
  bool has_started = false;
  bool is_being_stopped = false;  // Nomad's own kills look like crashes.
  bool has_failed = false;
};

void Follow(const TaskEvent& event, const Allocation& allocation, const NomadJob& job, TaskStory& story) {
  std::optional<NomadFault> fault = story.is_being_stopped ? std::nullopt : OfFailedStart(event, story.has_started);
  if (event.type == "Started") {
    story.has_started = true;
    story.is_being_stopped = false;
    if (story.fault && !story.fault->is_in_log && story.fault->cause == Cause::kStartFailed) story.fault.reset();
  } else if (event.type == "Killing" || event.type == "Restart Signaled" || event.type == "Sibling Task Failed") {
    story.is_being_stopped = true;
  } else if (event.type == "Terminated" && !story.is_being_stopped) {
    const bool is_clean = event.exit_code == 0 && event.signal == 0 && !event.out_of_memory;
    story.fault.reset();
    if (!is_clean || MustStayUp(allocation, job, event.task)) fault = OfExit(event, allocation);
  }
  story.has_failed = story.has_failed || event.fails_task;
  if (!fault) return;
  fault->task = event.task;
  fault->at = event.at;
  story.fault = std::move(fault);
}

std::optional<NomadFault> FaultOfTasks(const Allocation& allocation, const NomadJob& job) {
  std::map<Text, TaskStory> stories;
  for (const TaskEvent& event : allocation.events) Follow(event, allocation, job, stories[event.task]);
  const TaskStory* first = nullptr;
  const auto order = [](const TaskStory& story) {
    return std::tuple(!story.has_failed, story.fault ? story.fault->at : Time{});
  };
  for (const auto& [task, story] : stories) {
    const ContainerStatus* status = allocation.FindStatus(task);
    const bool has_recovered =
        status != nullptr && status->state.is_running() && allocation.healthy == true && status->restarts < 2;
    if (story.fault && !has_recovered && (first == nullptr || order(story) < order(*first))) first = &story;
  }
  return first == nullptr ? std::nullopt : first->fault;
}

// False for an allocation of another version, whose checks `job` does not show.
bool HasChecks(const Allocation& allocation, const NomadJob& job) {
  return allocation.job_version == job.version && std::ranges::count(job.checked_groups, allocation.group) > 0;
}

// Nomad's event says that the task was not running for long enough, whatever the truth.
std::optional<NomadFault> OfMissedDeadline(const Allocation& allocation, const NomadJob& job) {
  for (const TaskEvent& event : allocation.events) {
    if (event.type == "Killing") break;
    if (event.type != "Alloc Unhealthy") continue;
    if (!IsSet(allocation.started_at) || allocation.started_at > event.at) {
      return NomadFault{Cause::kDeadlineExceeded, event.task,
                        fmt::format("task {} had not started by the healthy deadline", event.task), "", event.at};
    }
    const bool has_checks = HasChecks(allocation, job);
    return NomadFault{.cause = Cause::kHealthCheckFailed,
                      .task = event.task,
                      .what = fmt::format("task {} ran, but {} by the healthy deadline", event.task,
                                          has_checks ? "did not pass its checks" : "was not healthy"),
                      .at = event.at,
                      .blames_check = has_checks};
  }
  return std::nullopt;
}

std::string DescribeShortage(std::string_view dimension, const PodSet* group) {
  if (group != nullptr && dimension == "memory") {
    return fmt::format("{} MB of memory", group->spec->requests.Get("memory") >> 20U);
  }
  if (group != nullptr && dimension == "cpu") return fmt::format("{} MHz of CPU", group->spec->requests.Get(kNomadCpu));
  return std::string(dimension);
}

}  // namespace

bool MustStayUp(const Allocation& allocation, const NomadJob& job, const Text& task) {
  const PodSet* group = GroupOf(job, allocation.group);
  const Container* container = (group == nullptr ? allocation.spec : group->spec)->FindContainer(task);
  return !job.is_batch() && (container == nullptr || container->role != Container::Role::kInit);
}

std::optional<NomadFault> FindFault(const Allocation& allocation, const NomadJob& job, const FailingCheck* check) {
  if (allocation.reason == "NodeLost") {
    return NomadFault{.cause = Cause::kNodeLost,
                      .what = fmt::format("node {} was lost", allocation.node),
                      .at = allocation.created_at};
  }
  if (!allocation.preempted_by.empty()) {
    return NomadFault{.cause = Cause::kDisrupted,
                      .what = fmt::format("preempted by allocation {}", allocation.preempted_by.view().substr(0, 8)),
                      .at = allocation.deletion_due_at};
  }
  if (allocation.is_past_deadline()) {
    return NomadFault{.cause = Cause::kDeadlineExceeded,
                      .what = "it ran past its max_run_duration, and Nomad stopped it",
                      .at = std::max(allocation.created_at, allocation.last_exit_at())};
  }
  if (job.is_batch() && allocation.has_succeeded()) return std::nullopt;
  if (job.is_batch() && allocation.is_migrated && allocation.is_deleting()) {
    return NomadFault{
        .cause = Cause::kDisrupted, .what = "stopped by a drain of its node", .at = allocation.deletion_due_at};
  }
  std::optional<NomadFault> fault = FaultOfTasks(allocation, job);
  if (check != nullptr && (!fault || fault->cause == Cause::kHealthCheckFailed)) {
    fault = ExplainCheck(*check);
    fault->at = allocation.started_at;
  }
  if (!fault && allocation.healthy == false) fault = OfMissedDeadline(allocation, job);
  if (!fault && allocation.phase == Pod::Phase::kFailed) {
    fault = NomadFault{.what = "it failed, and Nomad has no event left that says why", .at = allocation.created_at};
  }
  return fault;
}

NomadFault ExplainCheck(const FailingCheck& check) {
  const std::string result = check.status_code == 0 ? "fails" : fmt::format("got {}", check.status_code);
  return {.cause = Cause::kHealthCheckFailed,
          .what = fmt::format("check {} of {} {}", check.name, check.service, result),
          .quote = Cite(check.output),
          .blames_check = true};
}

void Sharpen(NomadFault& fault, const LogFinding& finding) {
  fault.quote = Cite(finding.line);
  if (finding.role != LogFinding::Role::kRoot || finding.cause == Cause::kApplicationError) return;
  fault.cause = finding.cause;
  if (!finding.predicate.empty()) {
    fault.what += fmt::format(" and {}{}", finding.is_probable ? "probably " : "", finding.predicate);
  }
}

NomadFault ExplainObstacle(const NomadObstacle& obstacle, const NomadJob& job) {
  Cause cause = obstacle.exhausted.empty() ? Cause::kNodeSelectorUnmatched : Cause::kInsufficientResources;
  std::vector<std::string> reasons;
  for (const auto& [dimension, nodes] : obstacle.exhausted) {
    reasons.push_back(fmt::format("{} no room for {}", Count(nodes, "node") + (nodes == 1 ? " has" : " have"),
                                  DescribeShortage(dimension, GroupOf(job, obstacle.group))));
  }
  for (const auto& [constraint, nodes] : obstacle.filtered) {
    const Text& devices = job.devices.Get(obstacle.group);
    if (constraint == "missing devices") {
      cause = Cause::kInsufficientResources;
      reasons.push_back(fmt::format("{} the devices that it needs ({})",
                                    Count(nodes, "node") + (nodes == 1 ? " lacks" : " lack"), devices));
    } else {
      reasons.push_back(fmt::format("constraint {} rules out {}", constraint, Count(nodes, "node")));
    }
  }
  if (!obstacle.quotas.empty()) {
    cause = Cause::kResourceQuotaExceeded;
    reasons.push_back("its quota is used up: " + Join(obstacle.quotas, ", "));
  }
  if (reasons.empty()) reasons.emplace_back("no node is ready in its datacenters and node pool");
  return {.cause = cause, .what = fmt::format("group {} cannot be placed: {}", obstacle.group, Join(reasons, "; "))};
}

std::string PlaceOf(const Allocation& allocation) {
  return fmt::format("{} {} on {}", allocation.is_canary ? "canary" : "allocation", allocation.name, allocation.node);
}

Step NomadCommand(std::string_view words, const NomadJob& job, std::string_view argument) {
  const std::string flag = job.ns == "default" ? "" : " -namespace=" + ShellWord(job.ns);
  return {Step::Program::kNomad, Say("nomad {}{} {}", words, flag, ShellWord(argument))};
}

}  // namespace runlens
