#include "model/nomad.h"

#include <algorithm>
#include <map>
#include <utility>

namespace runlens {

bool Allocation::has_succeeded() const {
  if (phase != Phase::kSucceeded) return false;
  if (!is_deleting()) return true;
  const bool was_killed = std::ranges::any_of(events, [](const TaskEvent& event) { return event.type == "Killing"; });
  return !was_killed && IsSet(started_at);
}

const Allocation* AsAllocation(const Object* object) {
  const Pod* pod = As<Pod>(object);
  return pod != nullptr && pod->system == System::kNomad ? static_cast<const Allocation*>(pod) : nullptr;
}

const NomadJob* AsNomadJob(const Object* object) {
  const auto* owner = As<Owner>(object);
  return owner != nullptr && owner->system == System::kNomad ? static_cast<const NomadJob*>(owner) : nullptr;
}

bool AwaitsRetry(const Allocation& allocation, const NomadJob& job) {
  if (allocation.phase != Pod::Phase::kFailed || allocation.is_replaced || allocation.is_past_deadline()) return false;
  if (allocation.will_be_retried) return true;
  if (allocation.is_deleting() || job.runs_on_every_node()) return false;
  const RetryPolicy policy = job.retry_policies.Get(allocation.group);
  const Time failed_at = std::max(allocation.last_exit_at(), allocation.created_at);
  const auto counts = [&](Time at) { return failed_at - at < policy.interval; };
  return policy.is_unlimited || std::ranges::count_if(allocation.retried_at, counts) < policy.attempts;
}

std::vector<const Allocation*> LastAttempts(const NomadJob& job, std::span<const AllocationPtr> allocations) {
  std::map<std::pair<Text, Text>, const Allocation*> newest;
  for (const AllocationPtr& allocation : allocations) {
    const bool is_of_version =
        job.version < 0 ? allocation->modify_index >= job.modify_index : allocation->job_version == job.version;
    if (!is_of_version || allocation->create_index < job.create_index) continue;
    // The allocations of a system job all have the same name.
    const Allocation*& last = newest[{allocation->slot, job.runs_on_every_node() ? allocation->node_id : Text()}];
    if (last == nullptr || last->create_index < allocation->create_index) last = allocation.get();
  }
  std::vector<const Allocation*> attempts;
  attempts.reserve(newest.size());
  for (const auto& [slot, allocation] : newest) attempts.push_back(allocation);
  return attempts;
}

}  // namespace runlens
