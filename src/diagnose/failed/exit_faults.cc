#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/failed/fault.h"
#include "diagnose/words.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

using BlameOrder = PodFault::BlameOrder;

struct Signal {
  std::int32_t exit_code;
  std::string_view name;
};

constexpr Signal kSignals[] = {
    {132, "SIGILL"},          {kAbortedExit, "SIGABRT"},   {135, "SIGBUS"}, {136, "SIGFPE"}, {139, "SIGSEGV"},
    {kKilledExit, "SIGKILL"}, {kTerminatedExit, "SIGTERM"}};

const Container* ContainerOf(const Suspect& suspect) {
  return suspect.pod.spec->FindContainer(suspect.assessment.container->name);
}

Amount MemoryLimitOf(const Suspect& suspect) {
  const Container* container = ContainerOf(suspect);
  return container == nullptr ? 0 : container->limits.Get("memory");
}

// ", 4 restarts"
std::string Restarts(const Suspect& suspect) {
  const std::int32_t restarts = suspect.assessment.container->restarts;
  return restarts == 0 ? "" : ", " + Count(restarts, "restart");
}

std::string AtMemoryLimit(Amount limit) {
  return limit > 0 ? fmt::format("at its memory limit of {}", FormatAmount("memory", limit)) : "for lack of memory";
}

std::optional<PodFault> OutOfMemory(const Suspect& suspect) {
  const Amount limit = MemoryLimitOf(suspect);
  const bool is_certain = suspect.exit->reason == "OOMKilled";
  if (!is_certain && (suspect.exit->exit_code != kKilledExit || limit == 0 || suspect.ruled_out == Cause::kMemoryLimit))
    return std::nullopt;
  const Phrase killed = Say("{}killed {}{}", is_certain ? "" : "probably ", AtMemoryLimit(limit), Restarts(suspect));
  PodFault fault = suspect.NewFault(Cause::kMemoryLimit, Say("was {}", killed));
  fault.participle = killed;
  fault.is_guess = !is_certain;
  fault.blame_order = is_certain ? BlameOrder::kOwnAccount : BlameOrder::kUnexplained;
  if (!is_certain) {
    fault.evidence.push_back(
        {Evidence::kPod, "Status",
         "The reason is not OOMKilled, but exit 137 means SIGKILL, and nothing else is known to have sent one."});
  }
  fault.next_steps = {MendOrResubmit(suspect.inquiry.run, limit > 0
                                                              ? "with a higher memory limit"
                                                              : "with a memory request that covers what it uses")};
  return fault;
}

// "liveness" or "startup", if `event` shows that this probe ended the container's last run.
std::string ProbeThatKilled(const Event& event, const ContainerStatus& status, const ContainerState& exit) {
  if (!event.container.empty() && event.container != status.name) return "";
  const bool is_in_last_run = event.last_at >= exit.started_at && event.first_at <= exit.finished_at;
  if (event.reason == "Killing")
    return std::string(is_in_last_run ? Before(After(event.message, "failed "), " probe") : "");
  // A probe's kill is a SIGTERM and then a SIGKILL, so any other exit was the container's own.
  const bool was_signalled = WasKilled(exit) || exit.exit_code == 0;
  const std::string_view probe = Before(event.message, " probe failed");
  if (event.reason != "Unhealthy" || !was_signalled || (probe != "Liveness" && probe != "Startup")) return "";
  // The SIGKILL waits for the grace period, which can be long.
  const Duration grace = probe == "Liveness" && event.count >= 3 && is_in_last_run ? 10min : 2min;
  const bool is_just_before = event.last_at + grace >= exit.finished_at && event.first_at <= exit.finished_at;
  // The kubelet sends fewer events the longer a loop goes on.
  const bool is_a_pattern =
      status.restarts >= 2 && event.count >= status.restarts && event.last_at + 10min >= exit.started_at;
  return is_just_before || is_a_pattern ? ToLower(probe) : "";
}

std::optional<PodFault> KilledByProbe(const Suspect& suspect) {
  if (suspect.exit->reason == "OOMKilled") return std::nullopt;
  std::vector<const Event*> events = suspect.inquiry.snapshot.EventsOf(suspect.pod);
  // The probe's own failure says more than the kill.
  std::ranges::stable_partition(events, [](const Event* event) { return event->reason == "Unhealthy"; });
  for (const Event* event : events) {
    const std::string probe = ProbeThatKilled(*event, *suspect.assessment.container, *suspect.exit);
    if (probe.empty()) continue;
    PodFault fault =
        suspect.NewFault(Cause::kHealthCheckFailed, Say("is killed by its {} probe{}", probe, Restarts(suspect)));
    fault.evidence.push_back(EvidenceOf(*event, suspect.inquiry.snapshot));
    fault.next_steps = {MendOrResubmit(
        suspect.inquiry.run,
        "with a longer startup probe if it only starts slowly. Otherwise, find out why it stops answering")};
    return fault;
  }
  return std::nullopt;
}

std::optional<PodFault> PastItsDeadline(const Suspect& suspect) {
  if (suspect.pod.reason != "DeadlineExceeded") return std::nullopt;
  PodFault fault = suspect.NewFault(Cause::kDeadlineExceeded, RanPastDeadline(suspect.pod.spec->deadline_seconds));
  fault.blames = PodFault::Blames::kNobody;
  fault.next_steps = {MendOrResubmit(suspect.inquiry.run, "with a longer activeDeadlineSeconds")};
  return fault;
}

// The kubelet makes up exit 137 for a container that it has lost track of.
std::optional<PodFault> Vanished(const Suspect& suspect) {
  if (suspect.exit->reason != "ContainerStatusUnknown" && suspect.exit->reason != "Unknown") return std::nullopt;
  PodFault fault = suspect.NewFault(Cause::kUnknown,
                                    Say("vanished from node {} without an exit status", NameNode(suspect.pod.node)));
  fault.blame_order = BlameOrder::kUnexplained;
  fault.next_steps = {"This happens when the node or its container runtime restarts, so a retry may succeed."};
  return fault;
}

struct NeighbourExit {
  const ContainerStatus* status = nullptr;
  const ContainerState* exit = nullptr;
};

// A sidecar that serves a mount or a proxy is restarted at once, so only its earlier run shows that it failed.
NeighbourExit FindFailedNeighbour(const Suspect& suspect) {
  for (const ContainerStatus& status : suspect.pod.statuses) {
    const ContainerState& exit = status.previous;
    const Time ended_at = suspect.exit->finished_at;
    if (&status != suspect.assessment.container && exit.is_terminated() && exit.exit_code != 0 &&
        exit.finished_at <= ended_at && exit.finished_at >= std::max(ended_at - 2min, suspect.exit->started_at))
      return {&status, &exit};
  }
  return {};
}

std::optional<PodFault> NeighbourRanOutOfMemory(const Suspect& suspect) {
  const NeighbourExit neighbour = FindFailedNeighbour(suspect);
  if (neighbour.exit == nullptr || neighbour.exit->reason != "OOMKilled") return std::nullopt;
  const Container* container = suspect.pod.spec->FindContainer(neighbour.status->name);
  PodFault fault = suspect.NewFault(
      Cause::kMemoryLimit,
      Say("exited {} just after its container {} was killed {}", suspect.exit->exit_code, neighbour.status->name,
          AtMemoryLimit(container == nullptr ? 0 : container->limits.Get("memory"))));
  fault.next_steps = {
      MendOrResubmit(suspect.inquiry.run, fmt::format("with more memory for container {}", neighbour.status->name))};
  return fault;
}

// Its Job had given up on it by then.
bool WasStoppedByController(const Suspect& suspect) {
  return suspect.pod.is_deleting() && suspect.exit->reason != "OOMKilled" && WasKilled(*suspect.exit);
}

bool HasFailedBefore(const Suspect& suspect) {
  const Run& run = suspect.inquiry.run;
  return !run.final && std::ranges::any_of(run.pods, [&](const RunPod& other) {
    return !other.is_current && other.health == PodHealth::kFailed && other.rank == suspect.member.rank &&
           other.role == suspect.member.role && other.pod->reason.empty() && !other.pod->is_deleting() &&
           other.pod->TrueCondition("DisruptionTarget") == nullptr;
  });
}

bool MayBeRetried(const Suspect& suspect) {
  const Owner* job = As<Owner>(suspect.inquiry.run.root.get());
  return !suspect.inquiry.run.final && job != nullptr && KindOf(*job).wants == RunKind::Wants::kCompletions &&
         job->backoff_limit_per_index != 0 && job->backoff_limit != 0;
}

PodFault PlainExit(const Suspect& suspect) {
  const Container* container = ContainerOf(suspect);
  const bool is_init = container != nullptr && container->role == Container::Role::kInit;
  const bool loops = suspect.assessment.health == PodHealth::kCrashing || HasFailedBefore(suspect);
  const std::int32_t code = suspect.exit->exit_code;
  const auto* signal = std::ranges::find(kSignals, code, &Signal::exit_code);
  std::string predicate = fmt::format("{} {}", loops ? "exits" : "exited", code);
  if (signal != std::end(kSignals)) predicate += fmt::format(" ({})", signal->name);
  if (suspect.pod.spec->containers.size() > 1) {
    predicate += fmt::format(" in {}container {}", is_init ? "init " : "", suspect.assessment.container->name);
  }
  const Cause loop = is_init ? Cause::kInitCrashLoop : Cause::kCrashLoop;
  PodFault fault = suspect.NewFault(loops ? loop : Cause::kApplicationError, predicate + Restarts(suspect));
  fault.blame_order = WasStoppedByController(suspect) ? BlameOrder::kStopped : BlameOrder::kUnexplained;
  fault.is_guess = true;
  if (const NeighbourExit neighbour = FindFailedNeighbour(suspect); neighbour.exit != nullptr) {
    fault.evidence.push_back({Evidence::kPod, "Just before",
                              Say("Its container {} exited {}.", neighbour.status->name, neighbour.exit->exit_code)});
  }
  fault.next_steps = {code == 0
                          ? MendOrResubmit(suspect.inquiry.run, "with a command that keeps running, or run it as a Job")
                          : MendOrResubmit(suspect.inquiry.run, "with a fix for that error")};
  if (loops && code != 0 && !suspect.inquiry.run.final)
    fault.next_steps.emplace_back(InPlace(
        "It keeps restarting, so it recovers by itself if the cause is external, such as a service that is down."));
  if (!loops && MayBeRetried(suspect))
    fault.next_steps.emplace_back(InPlace("Its Job has retries left, so it may still succeed."));
  return fault;
}

// First match wins: each of these can also show as a bare exit 137.
constexpr std::optional<PodFault> (*kRules[])(const Suspect&) = {Vanished, KilledByProbe, OutOfMemory,
                                                                 NeighbourRanOutOfMemory};

}  // namespace

std::optional<PodFault> FindExitFault(const Suspect& suspect) {
  std::optional<PodFault> fault = PastItsDeadline(suspect);
  if (fault || suspect.exit == nullptr) return fault;
  for (const auto rule : kRules) {
    if (!fault && !WasStoppedByController(suspect)) fault = rule(suspect);
  }
  if (!fault) fault = PlainExit(suspect);
  fault->exit = suspect.exit;
  return fault;
}

}  // namespace runlens
