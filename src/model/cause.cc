#include "model/cause.h"

#include <algorithm>
#include <vector>

namespace runlens {
namespace {

struct CauseRow {
  Cause cause;
  std::string_view code;
  CauseTraits traits;
};

constexpr CauseRow kCauses[] = {
    {Cause::kWaitingForQuota, "waiting_for_quota", {.waits_for_holders = true}},
    {Cause::kExceedsMaxQuota, "exceeds_max_quota", {.is_dead_end = true}},
    {Cause::kBlockedByQueueHead, "blocked_by_queue_head"},
    {Cause::kPreempted, "preempted", {.waits_for_holders = true}},
    {Cause::kEvicted, "evicted"},
    {Cause::kLocalQueueMissing, "local_queue_missing", {.is_dead_end = true}},
    {Cause::kClusterQueueInactive, "cluster_queue_inactive"},
    {Cause::kNamespaceNotAllowed, "namespace_not_allowed", {.is_dead_end = true}},
    {Cause::kQueueStopped, "queue_stopped"},
    {Cause::kFlavorMismatch, "flavor_mismatch"},
    {Cause::kTopologyUnsatisfied, "topology_unsatisfied"},
    {Cause::kAdmissionCheckPending, "admission_check_pending"},
    {Cause::kPodGroupIncomplete, "pod_group_incomplete"},
    {Cause::kSuspendedByUser, "suspended_by_user"},
    {Cause::kQueued, "queued"},
    {Cause::kGpuFragmentation, "gpu_fragmentation"},
    {Cause::kInsufficientResources, "insufficient_resources"},
    {Cause::kUntoleratedTaint, "untolerated_taint"},
    {Cause::kNodeSelectorUnmatched, "node_selector_unmatched", {.is_dead_end = true}},
    {Cause::kVolumeUnavailable, "volume_unavailable"},
    {Cause::kResourceQuotaExceeded, "resource_quota_exceeded"},
    {Cause::kPodCreationDenied, "pod_creation_denied", {.is_dead_end = true}},
    {Cause::kAwaitingPromotion, "awaiting_promotion"},
    {Cause::kScaleUpFailed, "scale_up_failed"},
    {Cause::kInvalidSpec, "invalid_spec", {.is_dead_end = true}},
    {Cause::kImagePullFailed, "image_pull_failed", {.is_dead_end = true}},
    {Cause::kSecretMissing, "secret_missing", {.is_dead_end = true}},
    {Cause::kConfigMissing, "config_missing", {.is_dead_end = true}},
    {Cause::kStartFailed, "start_failed"},
    {Cause::kInitCrashLoop, "init_crash_loop"},
    {Cause::kCrashLoop, "crash_loop", {.is_vague = true}},
    {Cause::kHealthCheckFailed, "health_check_failed"},
    {Cause::kMemoryLimit, "memory_limit"},
    {Cause::kStorageLimit, "storage_limit"},
    {Cause::kGpuOutOfMemory, "gpu_out_of_memory"},
    {Cause::kGpuHardwareError, "gpu_hardware_error"},
    {Cause::kCollectiveTimeout, "collective_timeout"},
    {Cause::kApplicationError, "application_error", {.is_vague = true}},
    {Cause::kPodFailurePolicy, "pod_failure_policy"},
    {Cause::kDeadlineExceeded, "deadline_exceeded"},
    {Cause::kNodeLost, "node_lost", {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNodePressure, "node_pressure", {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNodeRejected, "node_rejected", {.is_misfortune = true}},
    {Cause::kDisrupted, "disrupted", {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNotServing, "not_serving"},
    {Cause::kSidecarBlocksCompletion, "sidecar_blocks_completion"},
    {Cause::kUnknown, "unknown", {.is_vague = true}},
    {Cause::kDeactivated, "deactivated"},
    {Cause::kStopped, "stopped"},
};

}  // namespace

std::string_view CauseCode(Cause cause) {
  const auto* row = std::ranges::find(kCauses, cause, &CauseRow::cause);
  return row == std::end(kCauses) ? "" : row->code;
}

CauseTraits TraitsOf(Cause cause) {
  const auto* row = std::ranges::find(kCauses, cause, &CauseRow::cause);
  return row == std::end(kCauses) ? CauseTraits() : row->traits;
}

std::optional<Cause> ParseCause(std::string_view code) {
  const auto* row = std::ranges::find(kCauses, code, &CauseRow::code);
  return row == std::end(kCauses) ? std::nullopt : std::optional(row->cause);
}

std::span<const std::string_view> CauseCodes() {
  static const std::vector<std::string_view> kCodes = [] {
    std::vector<std::string_view> codes;
    for (const CauseRow& row : kCauses) codes.push_back(row.code);
    return codes;
  }();
  return kCodes;
}

}  // namespace runlens
