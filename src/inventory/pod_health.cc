#include "inventory/pod_health.h"

#include <algorithm>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "inventory/multikueue.h"

namespace runlens {
namespace {

// The kubelet forgets a container's crashes once it has run this long.
constexpr Duration kStableAfter = 10min;
// The kubelet repeats an event at least this often while it is true.
constexpr Duration kEventLifetime = 30min;
constexpr std::int64_t kDefaultTolerationSeconds = 300;

constexpr std::string_view kCannotStartReasons[] = {
    "ErrImagePull",         "ImagePullBackOff",          "InvalidImageName",    "ErrImageNeverPull",
    "ImageInspectError",    "SignatureValidationFailed", "RegistryUnavailable", "CreateContainerConfigError",
    "CreateContainerError", "RunContainerError",         "PreCreateHookError",  "PreStartHookError",
    "PostStartHookError",   "TaskStartFailed",
};

// When a pod on unready `node` counts as lost. Not set if it tolerates that for ever.
Time LostAt(const Pod& pod, const Condition& readiness) {
  static const Taint kUnreachable{"node.kubernetes.io/unreachable", {}, "NoExecute"};
  static const Taint kNotReady{"node.kubernetes.io/not-ready", {}, "NoExecute"};
  const Taint& taint = readiness.status == "Unknown" ? kUnreachable : kNotReady;
  const auto& tolerations = pod.spec->tolerations;
  const auto match = std::ranges::find_if(tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
  const std::optional<std::int64_t> seconds = match == tolerations.end() ? kDefaultTolerationSeconds : match->seconds;
  return seconds ? readiness.changed_at + SecondsToDuration(*seconds) : Time{};
}

// Nobody updates the pods of a dead node, so their own status proves nothing.
bool IsLost(const Pod& pod, const Snapshot& snapshot, Time& holds_until) {
  const Condition* disruption = pod.TrueCondition("DisruptionTarget");
  if (pod.reason == "NodeLost" || (disruption != nullptr && disruption->reason == "DeletionByPodGC")) return true;
  const bool is_evicted_by_taint = disruption != nullptr && disruption->reason == "DeletionByTaintManager";
  const Node* node = snapshot.NodeOf(pod);
  if (node == nullptr) {
    if (pod.phase == Pod::Phase::kUnknown || snapshot.IsComplete(Kind::kNode, {}, pod.system)) return true;
    // Without the nodes: a live kubelet would have finished the eviction long ago.
    const Time overdue_at = pod.deletion_due_at + 1min;
    if (is_evicted_by_taint && pod.is_deleting() && overdue_at > snapshot.now()) holds_until = overdue_at;
    return is_evicted_by_taint && pod.is_deleting() && overdue_at <= snapshot.now();
  }
  const Condition* readiness = node->FindCondition("Ready");
  if (readiness == nullptr || readiness->is_true()) return false;
  const Time lost_at = LostAt(pod, *readiness);
  if (is_evicted_by_taint || (IsSet(lost_at) && lost_at <= snapshot.now())) return true;
  holds_until = lost_at;
  return false;
}

Duration RunLength(const ContainerState& exit) {
  return IsSet(exit.started_at) ? exit.finished_at - exit.started_at : Duration::zero();
}

// A rank that hangs until a watchdog ends it, or a slow leak, dies again and again after more than ten minutes.
bool DiesRegularly(const Pod& pod, const ContainerStatus& status, Duration last_run, Time now) {
  constexpr std::int32_t kManyRestarts = 5;
  constexpr Duration kShortLife = 2h;
  return status.restarts >= kManyRestarts && last_run < kShortLife &&
         (now - pod.created_at) / status.restarts < kShortLife;
}

// A crash loop passes through three states, and only one of them is called CrashLoopBackOff.
bool KeepsCrashing(const Pod& pod, const ContainerStatus& status, bool must_stay_up, Time now, Time& holds_until) {
  if (status.state.reason == "CrashLoopBackOff") return true;
  const ContainerState* exit = LastExit(status);
  if (exit == nullptr || (exit->exit_code == 0 && !must_stay_up)) return false;
  const Duration last_run = RunLength(*exit);
  if (last_run >= kStableAfter && (exit->exit_code == 0 || !DiesRegularly(pod, status, last_run, now))) return false;
  if (status.state.is_terminated()) return status.restarts >= 1;
  if (status.restarts < 2 || !status.state.is_running()) return false;
  const Time proven_at = status.state.started_at + std::max<Duration>(2 * last_run, 1min);
  if (proven_at <= now) return false;
  holds_until = proven_at;
  return true;
}

// Of several containers in trouble, the likeliest to have taken the others with it comes first.
auto BlameOrder(const Pod& pod, const ContainerStatus& status) {
  const Container* container = pod.spec->FindContainer(status.name);
  const ContainerState* exit = LastExit(status);
  const Time at = exit == nullptr ? Time{} : exit->finished_at;
  // Sidecars are killed once the rest is done, and an invented exit has no time.
  return std::tuple(exit == nullptr || exit->reason != "OOMKilled",
                    container != nullptr && container->role == Container::Role::kSidecar, -status.restarts, !IsSet(at),
                    at, status.name.view());
}

PodAssessment AssessContainers(const Pod& pod, Time now) {
  PodAssessment assessment{.health = pod.phase == Pod::Phase::kRunning ? PodHealth::kRunning : PodHealth::kStarting};
  const auto suspect = [&](const PodAssessment& other) {
    if (assessment.container == nullptr || BlameOrder(pod, *other.container) < BlameOrder(pod, *assessment.container))
      assessment = other;
  };
  for (const Container& container : pod.spec->containers) {
    const ContainerStatus* status = pod.FindStatus(container.name);
    if (status == nullptr) continue;
    const ContainerState& state = status->state;
    if (state.is_waiting() && std::ranges::count(kCannotStartReasons, state.reason.view()) > 0) {
      return {PodHealth::kCannotStart, status};
    }
    if (pod.is_deleting()) continue;  // Its containers are being stopped.
    const bool is_sidecar = container.role == Container::Role::kSidecar;
    const bool is_main = container.role == Container::Role::kMain;
    const bool is_done = state.is_terminated() && state.exit_code == 0;
    const bool always_restarts = pod.spec->RestartPolicyOf(container) == Container::Restart::kAlways;
    if (!is_sidecar && state.is_terminated() && !is_done && !pod.spec->RestartsAfter(container, state.exit_code)) {
      suspect({PodHealth::kFailed, status});  // Its other containers can keep the pod Running for ever.
    } else if (Time until; KeepsCrashing(pod, *status, is_sidecar || (is_main && always_restarts), now, until)) {
      suspect({PodHealth::kCrashing, status, nullptr, until});
    } else if (is_main && !state.is_running() && !is_done && assessment.container == nullptr) {
      assessment.health = PodHealth::kStarting;
    }
  }
  return assessment;
}

// Whatever else the kubelet keeps failing at. A volume is waited for, and scheduling is past.
bool IsRepeatedSetUpFailure(const Event& event) {
  const std::string_view reason = event.reason;
  const bool is_other = !Contains(reason, "Mount") && !Contains(reason, "Volume") && !Contains(reason, "Schedul") &&
                        !Contains(reason, "Scale") && !Contains(reason, "Binding") && !Contains(reason, "PullSecret");
  return is_other && (reason.starts_with("Failed") || reason == "NetworkNotReady") && event.count >= 3 &&
         event.last_at - event.first_at >= 2min;
}

bool TellsOfStartFailure(const Event& event) {
  if (IsRepeatedSetUpFailure(event)) return true;
  if (event.reason == "FailedCreatePodSandBox") return event.last_at - event.first_at >= 1min;
  const std::string_view message = event.message;
  const bool names_config = Contains(message, "secret \"") || Contains(message, "configmap \"");
  return event.reason == "FailedMount" &&
         ((names_config && Contains(message, "not found")) || Contains(message, "references non-existent"));
}

// While volumes and the sandbox are being set up, the pod's status says only ContainerCreating.
const Event* FindStartFailure(const Pod& pod, const Snapshot& snapshot) {
  if (IsPastSetUp(pod)) return nullptr;
  for (const Event* event : snapshot.EventsOf(pod)) {
    if (event->last_at + kEventLifetime > snapshot.now() && TellsOfStartFailure(*event)) return event;
  }
  return nullptr;
}

const ContainerStatus* FirstToFail(const Pod& pod) {
  const ContainerStatus* first = nullptr;
  for (const ContainerStatus& status : pod.statuses) {
    if (!status.state.is_terminated() || status.state.exit_code == 0) continue;
    if (first == nullptr || BlameOrder(pod, status) < BlameOrder(pod, *first)) first = &status;
  }
  return first;
}

std::string Explain(std::string_view reason, std::string_view detail) {
  constexpr std::size_t kLongestDetail = 1024;
  if (detail.empty()) return std::string(reason);
  return fmt::format("{}: {}", reason, CutInMiddle(MaskSecrets(Trim(detail)), kLongestDetail));
}

std::string DescribeExit(const ContainerStatus& status) {
  const ContainerState* exit = LastExit(status);
  if (exit == nullptr) return Explain(status.state.reason, status.state.message);
  return fmt::format("{}: exit code {}", exit->reason.empty() ? "Error" : exit->reason.view(), exit->exit_code);
}

}  // namespace

const ContainerState* LastExit(const ContainerStatus& status) {
  if (status.state.is_terminated()) return &status.state;
  return status.previous.is_terminated() ? &status.previous : nullptr;
}

bool IsPastSetUp(const Pod& pod) {
  const auto has_begun = [](const ContainerStatus& s) { return s.state.is_running() || LastExit(s) != nullptr; };
  return pod.TrueCondition("PodReadyToStartContainers") != nullptr || std::ranges::any_of(pod.statuses, has_begun);
}

PodAssessment AssessPod(const Pod& pod, const Snapshot& snapshot) {
  if (pod.phase == Pod::Phase::kSucceeded) return {PodHealth::kSucceeded};
  if (pod.phase == Pod::Phase::kFailed) return {PodHealth::kFailed, FirstToFail(pod)};
  if (pod.node.empty())
    return MirrorsWorkersPod(pod) ? AssessContainers(pod, snapshot.now()) : PodAssessment{PodHealth::kUnbound};
  Time lost_at;
  if (IsLost(pod, snapshot, lost_at)) return {PodHealth::kLost};
  PodAssessment assessment = AssessContainers(pod, snapshot.now());
  if (assessment.health == PodHealth::kStarting) {
    const Event* event = FindStartFailure(pod, snapshot);
    if (event != nullptr) assessment = {PodHealth::kCannotStart, nullptr, event, event->last_at + kEventLifetime};
  }
  assessment.holds_until = EarlierOf(assessment.holds_until, lost_at);
  return assessment;
}

std::string DescribeProblem(const Pod& pod, const Snapshot& snapshot) {
  const PodAssessment assessment = AssessPod(pod, snapshot);
  const ContainerStatus* container = assessment.container;
  switch (assessment.health) {
    case PodHealth::kUnbound: {
      const Condition* scheduled = pod.FindCondition("PodScheduled");
      if (scheduled == nullptr || scheduled->reason.empty()) return "Pending";
      return Explain(scheduled->reason, scheduled->message);
    }
    case PodHealth::kCannotStart:
      if (container == nullptr) return Explain(assessment.event->reason, assessment.event->message);
      return Explain(container->state.reason, container->state.message);
    case PodHealth::kCrashing:
      return "CrashLoopBackOff: " + DescribeExit(*container);
    case PodHealth::kLost:
      return fmt::format("NodeLost: node {} is gone or no longer answers", pod.node);
    case PodHealth::kFailed:
      if (!pod.reason.empty()) return "Failed: " + Explain(pod.reason, pod.message);
      return container == nullptr ? Explain("Failed", pod.message) : "Failed: " + DescribeExit(*container);
    case PodHealth::kSucceeded:
      return "";
    case PodHealth::kStarting:
    case PodHealth::kRunning:
      break;
  }
  const Node* node = snapshot.NodeOf(pod);
  return node == nullptr || node->is_ready() ? "" : fmt::format("NodeNotReady: node {} is not ready", pod.node);
}

}  // namespace runlens
