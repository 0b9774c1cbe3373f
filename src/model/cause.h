#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace runlens {

// Why a run waits, failed or ended early. Scripts match on the codes: add freely, never rename.
enum class Cause : std::uint8_t {
  kNone,
  // Waiting.
  kWaitingForQuota,
  kExceedsMaxQuota,
  kBlockedByQueueHead,
  kPreempted,
  kEvicted,
  kLocalQueueMissing,
  kClusterQueueInactive,
  kNamespaceNotAllowed,
  kQueueStopped,
  kFlavorMismatch,
  kTopologyUnsatisfied,
  kAdmissionCheckPending,
  kPodGroupIncomplete,
  kSuspendedByUser,
  kQueued,
  kGpuFragmentation,
  kInsufficientResources,
  kUntoleratedTaint,
  kNodeSelectorUnmatched,
  kVolumeUnavailable,
  kResourceQuotaExceeded,
  kPodCreationDenied,
  kAwaitingPromotion,
  kScaleUpFailed,
  kInvalidSpec,
  kWorkerUnavailable,  // Also of a run that was placed or active when its worker was last heard from.
  // Failed.
  kImagePullFailed,
  kSecretMissing,
  kConfigMissing,
  kStartFailed,
  kInitCrashLoop,
  kCrashLoop,
  kHealthCheckFailed,
  kMemoryLimit,
  kStorageLimit,
  kGpuOutOfMemory,
  kGpuHardwareError,
  kCollectiveTimeout,
  kApplicationError,
  kPodFailurePolicy,
  kDeadlineExceeded,
  kNodeLost,
  kNodePressure,
  kNodeRejected,
  kDisrupted,
  kNotServing,
  kUnknown,
  // Active.
  kSidecarBlocksCompletion,
  kHung,
  kGpusIdle,
  kStraggler,
  // Ended.
  kDeactivated,
  kStopped,
  kStuckDeleting,
};

struct CauseTraits {
  bool is_dead_end = false;        // No retry and no wait in a queue gets past it.
  bool is_misfortune = false;      // Not the run's own fault: a controller replaces the pod, and the run goes on.
  bool takes_its_place = false;    // The pod had been running, and lost its node.
  bool waits_for_holders = false;  // What would let it run depends on other namespaces' pods and owners.
  bool is_vague = false;           // A log would say more.
};

CauseTraits TraitsOf(Cause cause);
// Empty for kNone.
std::string_view CauseCode(Cause cause);
// Words that can follow any count of runs: "waiting for quota".
std::string_view CauseInWords(Cause cause);
std::optional<Cause> ParseCause(std::string_view code);
std::span<const std::string_view> CauseCodes();

}  // namespace runlens
