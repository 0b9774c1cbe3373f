#include "model/cause.h"

#include <algorithm>
#include <vector>

namespace runlens {
namespace {

struct CauseRow {
  Cause cause;
  std::string_view code;
};

constexpr CauseRow kCauses[] = {
    {Cause::kWaitingForQuota, "waiting_for_quota"},
    {Cause::kExceedsMaxQuota, "exceeds_max_quota"},
    {Cause::kBlockedByQueueHead, "blocked_by_queue_head"},
    {Cause::kPreempted, "preempted"},
    {Cause::kEvicted, "evicted"},
    {Cause::kLocalQueueMissing, "local_queue_missing"},
    {Cause::kClusterQueueInactive, "cluster_queue_inactive"},
    {Cause::kNamespaceNotAllowed, "namespace_not_allowed"},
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
    {Cause::kNodeSelectorUnmatched, "node_selector_unmatched"},
    {Cause::kVolumeUnavailable, "volume_unavailable"},
    {Cause::kResourceQuotaExceeded, "resource_quota_exceeded"},
    {Cause::kPodCreationDenied, "pod_creation_denied"},
    {Cause::kAwaitingPromotion, "awaiting_promotion"},
    {Cause::kImagePullFailed, "image_pull_failed"},
    {Cause::kSecretMissing, "secret_missing"},
    {Cause::kConfigMissing, "config_missing"},
    {Cause::kStartFailed, "start_failed"},
    {Cause::kInitCrashLoop, "init_crash_loop"},
    {Cause::kCrashLoop, "crash_loop"},
    {Cause::kHealthCheckFailed, "health_check_failed"},
    {Cause::kMemoryLimit, "memory_limit"},
    {Cause::kStorageLimit, "storage_limit"},
    {Cause::kGpuOutOfMemory, "gpu_out_of_memory"},
    {Cause::kGpuHardwareError, "gpu_hardware_error"},
    {Cause::kCollectiveTimeout, "collective_timeout"},
    {Cause::kApplicationError, "application_error"},
    {Cause::kPodFailurePolicy, "pod_failure_policy"},
    {Cause::kDeadlineExceeded, "deadline_exceeded"},
    {Cause::kNodeLost, "node_lost"},
    {Cause::kNodePressure, "node_pressure"},
    {Cause::kNodeRejected, "node_rejected"},
    {Cause::kDisrupted, "disrupted"},
    {Cause::kUnknown, "unknown"},
    {Cause::kDeactivated, "deactivated"},
    {Cause::kStopped, "stopped"},
};

}  // namespace

std::string_view CauseCode(Cause cause) {
  const auto* row = std::ranges::find(kCauses, cause, &CauseRow::cause);
  return row == std::end(kCauses) ? "" : row->code;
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
