#include "sources/nomad/job_state.h"

#include <algorithm>

namespace runlens {
namespace {

std::int32_t CountWanted(const NomadJob& job, const PodSet& group, const std::vector<const Allocation*>& attempts) {
  std::int64_t wanted = job.runs_on_every_node() ? 0 : group.count;
  for (const Allocation* attempt : attempts) {
    if (attempt->group != group.name) continue;
    // Nomad does not say how many nodes a system job should be on, so count those where it is or has failed.
    if (job.runs_on_every_node() && !attempt->is_deleting()) ++wanted;
    if (job.is_batch() && attempt->has_succeeded()) --wanted;
  }
  for (const NomadObstacle& obstacle : job.obstacles) {
    if (job.runs_on_every_node() && obstacle.group == group.name) wanted += obstacle.unplaced;
  }
  return static_cast<std::int32_t>(std::max<std::int64_t>(wanted, 0));
}

// For a batch job that ran to its end, whose specification is not read: each of its places had an allocation.
void InferGroups(NomadJob& job, const std::vector<const Allocation*>& attempts) {
  for (const Allocation* attempt : attempts) {
    const auto group = std::ranges::find(job.pod_sets, attempt->group, &PodSet::name);
    if (group == job.pod_sets.end()) {
      job.pod_sets.push_back({.name = attempt->group, .count = 1, .spec = attempt->spec});
    } else if (!job.runs_on_every_node()) {
      ++group->count;
    }
  }
}

void SetWanted(NomadJob& job, const std::vector<const Allocation*>& attempts, std::span<const AllocationPtr> all) {
  for (PodSet& group : job.pod_sets) group.min_count = CountWanted(job, group, attempts);
  const std::optional<NomadDeployment>& deployment = job.deployment;
  if (job.pod_sets.empty() || !deployment || deployment->is_over() || job.runs_on_every_node()) return;
  // Canaries run beside the old version, so one that fails leaves a place empty.
  const bool has_old = std::ranges::any_of(all, [&](const AllocationPtr& a) { return a->is_live() && !a->is_canary; });
  if (deployment->has_unpromoted_canaries && has_old) {
    PodSet& first = job.pod_sets.front();
    first.min_count = first.min_count.value_or(0) + static_cast<std::int32_t>(deployment->canaries);
  }
}

Text PhaseOf(const NomadJob& job, const std::vector<const Allocation*>& attempts) {
  const auto is_empty = [](const PodSet& group) { return group.count == 0; };
  if (job.is_stopped || (!job.pod_sets.empty() && std::ranges::all_of(job.pod_sets, is_empty))) return "Stopped";
  if (!job.is_batch() || !job.is_dead) return {};
  const auto goes_on = [&](const Allocation* last) { return last->is_live() || AwaitsRetry(*last, job); };
  if (std::ranges::any_of(attempts, goes_on)) return {};
  return !attempts.empty() && std::ranges::all_of(attempts, &Allocation::has_succeeded) ? "Succeeded" : "Failed";
}

}  // namespace

std::shared_ptr<const NomadJob> OwnerOf(const JobState& state) {
  if (!state.job || state.job->is_template) return nullptr;
  auto job = std::make_shared<NomadJob>(*state.job);
  std::vector<AllocationPtr> allocations;
  for (const auto& [id, allocation] : state.allocations) {
    allocations.push_back(allocation);
    job->created_at = std::min(job->created_at, allocation->created_at);
  }
  if (state.deployment && state.deployment->job_create_index == job->create_index) job->deployment = state.deployment;
  std::int64_t newest = 0;
  for (const auto& [id, evaluation] : state.blocked) {
    if (evaluation.create_index < std::max(newest, job->modify_index)) continue;
    newest = evaluation.create_index;
    job->obstacles = evaluation.obstacles;
  }
  const std::vector<const Allocation*> attempts = LastAttempts(*job, allocations);
  if (job->pod_sets.empty()) InferGroups(*job, attempts);
  SetWanted(*job, attempts, allocations);
  job->phase = PhaseOf(*job, attempts);
  if (job->deployment && job->deployment->status == "failed" && job->deployment->job_version == job->version) {
    job->conditions.push_back({.type = "RolloutFailed", .status = "True", .message = job->deployment->description});
  }
  return job;
}

}  // namespace runlens
