#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "model/object.h"
#include "model/pod_spec.h"

namespace runlens {

struct ContainerState {
  enum class Phase : std::uint8_t { kUnknown, kWaiting, kRunning, kTerminated };

  Phase phase = Phase::kUnknown;
  std::int32_t exit_code = 0;
  Text reason;
  Text message;  // Can be the tail of its log: mask it before quoting.
  Time started_at;
  Time finished_at;

  bool is_waiting() const { return phase == Phase::kWaiting; }
  bool is_running() const { return phase == Phase::kRunning; }
  bool is_terminated() const { return phase == Phase::kTerminated; }
  bool operator==(const ContainerState&) const = default;
};

struct ContainerStatus {
  Text name;
  ContainerState state;
  ContainerState previous;  // The run before, after a restart.
  std::int32_t restarts = 0;
  bool ready = false;
  SharedList<Text> unhealthy_devices;  // Their ids; under DRA, "<driver>/<pool>/<device>".

  bool operator==(const ContainerStatus&) const = default;
};

// Both a label and an annotation, but only an annotation before Kubernetes 1.28.
inline constexpr std::string_view kCompletionIndexKey = "batch.kubernetes.io/job-completion-index";

// Of a pod's conditions, those that only repeat its container statuses are left out:
// Initialized, ContainersReady and PodReadyToStartContainers.
struct Pod : ObjectOf<Kind::kPod> {
  enum class Phase : std::uint8_t { kPending, kRunning, kSucceeded, kFailed, kUnknown };

  PodSpecPtr spec;  // Never null. Its requests allow for a resize in progress.
  Phase phase = Phase::kPending;
  Text node;    // Empty until it is bound.
  Text reason;  // Evicted, UnexpectedAdmissionError...
  Text message;
  Time bound_at;  // When the control plane gave it a node.
  Time started_at;
  SharedList<ContainerStatus> statuses;  // Of all its containers, in no useful order.
  SharedList<Text> device_claims;        // Names of its ResourceClaims, those made from templates included.

  bool is_finished() const { return phase == Phase::kSucceeded || phase == Phase::kFailed; }
  // Whether the scheduler counts it against its node.
  bool holds_resources() const { return !node.empty() && !is_finished(); }
  bool is_ready() const { return TrueCondition("Ready") != nullptr; }
  const ContainerStatus* FindStatus(std::string_view container) const;
  std::int64_t restarts() const;
  // When its last container ended. Not set unless one has.
  Time last_exit_at() const;
};

using PodPtr = std::shared_ptr<const Pod>;

// "Pending", "Running"...
std::string_view PhaseName(Pod::Phase phase);

}  // namespace runlens
