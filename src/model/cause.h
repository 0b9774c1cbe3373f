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
  kUnknown,
  // Ended.
  kDeactivated,
  kStopped,
};

// Empty for kNone.
std::string_view CauseCode(Cause cause);
std::optional<Cause> ParseCause(std::string_view code);
std::span<const std::string_view> CauseCodes();

}  // namespace runlens
