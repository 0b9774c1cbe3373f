#include "model/cause.h"

#include <algorithm>
#include <vector>

namespace runlens {
namespace {

struct CauseRow {
  Cause cause;
  std::string_view code;
  std::string_view in_words;
  CauseTraits traits;
};

constexpr CauseRow kCauses[] = {
    {Cause::kWaitingForQuota, "waiting_for_quota", "waiting for quota", {.waits_for_holders = true}},
    {Cause::kExceedsMaxQuota, "exceeds_max_quota", "too large for the queue's quota", {.is_dead_end = true}},
    {Cause::kBlockedByQueueHead,
     "blocked_by_queue_head",
     "blocked by the head of the queue",
     {.waits_for_holders = true}},
    {Cause::kPreempted, "preempted", "preempted", {.waits_for_holders = true}},
    {Cause::kEvicted, "evicted", "evicted"},
    {Cause::kLocalQueueMissing,
     "local_queue_missing",
     "waiting for a queue that does not exist",
     {.is_dead_end = true}},
    {Cause::kClusterQueueInactive, "cluster_queue_inactive", "waiting in an inactive queue"},
    {Cause::kNamespaceNotAllowed,
     "namespace_not_allowed",
     "in a namespace that the queue refuses",
     {.is_dead_end = true}},
    {Cause::kQueueStopped, "queue_stopped", "waiting in a stopped queue"},
    {Cause::kFlavorMismatch, "flavor_mismatch", "without a flavor that fits"},
    {Cause::kTopologyUnsatisfied, "topology_unsatisfied", "waiting for room in one topology domain"},
    {Cause::kAdmissionCheckPending, "admission_check_pending", "waiting for an admission check"},
    {Cause::kPodGroupIncomplete, "pod_group_incomplete", "waiting for the rest of the pod group"},
    {Cause::kSuspendedByUser, "suspended_by_user", "suspended"},
    {Cause::kQueued, "queued", "queued"},
    {Cause::kGpuFragmentation, "gpu_fragmentation", "waiting for enough GPUs on one node"},
    {Cause::kInsufficientResources, "insufficient_resources", "waiting for room on a node"},
    {Cause::kUntoleratedTaint, "untolerated_taint", "kept off the nodes by a taint"},
    {Cause::kNodeSelectorUnmatched, "node_selector_unmatched", "without a matching node", {.is_dead_end = true}},
    {Cause::kVolumeUnavailable, "volume_unavailable", "waiting for a volume"},
    {Cause::kResourceQuotaExceeded, "resource_quota_exceeded", "over a ResourceQuota"},
    {Cause::kPodCreationDenied, "pod_creation_denied", "not allowed to create pods", {.is_dead_end = true}},
    {Cause::kAwaitingPromotion, "awaiting_promotion", "waiting for promotion"},
    {Cause::kScaleUpFailed, "scale_up_failed", "waiting for a node that could not be added"},
    {Cause::kInvalidSpec, "invalid_spec", "refused as invalid", {.is_dead_end = true}},
    {Cause::kWorkerUnavailable, "worker_unavailable", "without a usable MultiKueue worker"},
    {Cause::kImagePullFailed, "image_pull_failed", "unable to pull an image", {.is_dead_end = true}},
    {Cause::kSecretMissing, "secret_missing", "missing a Secret", {.is_dead_end = true}},
    {Cause::kConfigMissing, "config_missing", "missing a ConfigMap", {.is_dead_end = true}},
    {Cause::kStartFailed, "start_failed", "unable to start a container"},
    {Cause::kInitCrashLoop, "init_crash_loop", "crashing in an init container"},
    {Cause::kCrashLoop, "crash_loop", "crashing", {.is_vague = true}},
    {Cause::kHealthCheckFailed, "health_check_failed", "failing a health check"},
    {Cause::kMemoryLimit, "memory_limit", "out of memory"},
    {Cause::kStorageLimit, "storage_limit", "out of storage"},
    {Cause::kGpuOutOfMemory, "gpu_out_of_memory", "out of GPU memory"},
    {Cause::kGpuHardwareError, "gpu_hardware_error", "hit by a GPU fault"},
    {Cause::kCollectiveTimeout, "collective_timeout", "timed out waiting for a peer"},
    {Cause::kApplicationError, "application_error", "exited with an error", {.is_vague = true}},
    {Cause::kPodFailurePolicy, "pod_failure_policy", "failed by a pod failure policy"},
    {Cause::kDeadlineExceeded, "deadline_exceeded", "past the deadline"},
    {Cause::kNodeLost, "node_lost", "lost with a node", {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNodePressure,
     "node_pressure",
     "evicted under node pressure",
     {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNodeRejected, "node_rejected", "rejected by a node", {.is_misfortune = true}},
    {Cause::kDisrupted, "disrupted", "disrupted", {.is_misfortune = true, .takes_its_place = true}},
    {Cause::kNotServing, "not_serving", "not serving"},
    {Cause::kSidecarBlocksCompletion, "sidecar_blocks_completion", "kept alive by a sidecar"},
    {Cause::kHung, "hung", "hung"},
    {Cause::kGpusIdle, "gpus_idle", "holding idle GPUs"},
    {Cause::kStraggler, "straggler", "slowed by one GPU"},
    {Cause::kUnknown, "unknown", "cause unknown", {.is_vague = true}},
    {Cause::kDeactivated, "deactivated", "deactivated"},
    {Cause::kStopped, "stopped", "stopped"},
    {Cause::kStuckDeleting, "stuck_deleting", "stuck in deletion"},
};

}  // namespace

std::string_view CauseCode(Cause cause) {
  const auto* row = std::ranges::find(kCauses, cause, &CauseRow::cause);
  return row == std::end(kCauses) ? "" : row->code;
}

std::string_view CauseInWords(Cause cause) {
  const auto* row = std::ranges::find(kCauses, cause, &CauseRow::cause);
  return row == std::end(kCauses) ? "" : row->in_words;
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
