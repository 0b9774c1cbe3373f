#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/owner.h"
#include "model/pod.h"

// What Nomad knows beyond the shared model. Every Pod of System::kNomad is an Allocation, and every Owner a NomadJob.
namespace runlens {

inline constexpr std::string_view kNomadGpus = "nomad/gpu";  // Any device of type "gpu".
inline constexpr std::string_view kNomadCpu = "cpu-mhz";
inline constexpr std::string_view kNomadPastDeadline = "DeadlineExceeded";  // The reason of an allocation.

struct TaskEvent {
  Text task;
  Text type;     // "Terminated", "Driver Failure"...
  Text message;  // With secrets masked.
  Time at;
  std::int32_t exit_code = 0;
  std::int32_t signal = 0;
  bool fails_task = false;
  bool out_of_memory = false;
};

// Its `uid` is the allocation's ID and its `name` the short form of that. Its tasks are its containers.
struct Allocation : Pod {
  Text job;
  Text group;
  Text slot;  // "web.api[0]": what a replacement shares with it.
  Text node_id;
  Text deployment_id;
  Text preempted_by;
  std::int64_t job_version = -1;  // An update in place changes it. Negative if it is not known.
  std::int64_t create_index = 0;
  std::int64_t modify_index = 0;
  bool is_canary = false;
  bool is_replaced = false;
  bool is_migrated = false;      // Told to leave its node, as by a drain.
  bool will_be_retried = false;  // The scheduler has set a time for that.
  std::vector<Time> retried_at;  // When those that it descends from were replaced.
  std::optional<bool> healthy;   // As its deployment judged it, once. It is never withdrawn.
  Time judged_at;
  std::vector<TaskEvent> events;  // Oldest first. Only those that can explain a failure.

  bool is_past_deadline() const { return reason == kNomadPastDeadline; }
  bool is_live() const { return !is_finished() && !is_deleting(); }
  // Ran to its end. Nomad also calls an allocation complete when it has stopped it.
  bool has_succeeded() const;
};

using AllocationPtr = std::shared_ptr<const Allocation>;

// One check of a Nomad service, as last seen.
struct FailingCheck {
  std::string name;
  std::string service;
  std::int64_t status_code = 0;
  std::string output;  // With secrets masked.
};

struct NomadDeployment {
  std::string id;
  Text ns;
  Text job;
  std::int64_t job_version = 0;
  std::int64_t job_create_index = 0;
  std::int64_t create_index = 0;
  std::string status;
  std::string description;
  // Summed over its groups.
  std::int64_t wanted = 0;
  std::int64_t healthy = 0;
  std::int64_t canaries = 0;
  bool has_unpromoted_canaries = false;
  bool awaits_promotion = false;  // Every canary is healthy, and only a person can go on.

  bool is_over() const { return status == "successful" || status == "failed" || status == "cancelled"; }
};

// Why the scheduler found no node for a group.
struct NomadObstacle {
  Text group;
  std::int64_t unplaced = 1;
  std::int64_t nodes_evaluated = 0;
  SmallMap<std::int64_t> filtered;   // Nodes by the constraint that ruled them out.
  SmallMap<std::int64_t> exhausted;  // Nodes by what they had too little of.
  std::vector<Text> quotas;
};

struct NomadEvaluation {
  std::string id;
  Text ns;
  Text job;
  std::string status;
  std::string triggered_by;
  std::int64_t create_index = 0;
  bool is_delayed = false;  // It waits for a set time, to retry a failed allocation.
  std::vector<NomadObstacle> obstacles;
};

// What a group's `reschedule` block allows.
struct RetryPolicy {
  std::int64_t attempts = 0;  // In any one interval.
  Duration interval{};
  bool is_unlimited = false;
};

// One version of a job. Its pod sets are its groups, each with `min_count` at what should run now.
struct NomadJob : Owner {
  Text scheduler;  // "service", "system", "batch" or "sysbatch".
  Text parent;
  std::int64_t version = -1;  // Negative if only the job's summary was read.
  std::int64_t create_index = 0;
  std::int64_t modify_index = 0;  // Of the write that made this version.
  Time submitted_at;              // An automatic revert keeps that of the version that it copies.
  bool is_stopped = false;
  bool is_dead = false;
  bool is_stable = false;
  bool is_template = false;  // Periodic or parameterized: only its children run.
  bool uses_deployments = false;
  SmallMap<Text> devices;                // What each group asks for: "1 nvidia/gpu".
  SmallMap<RetryPolicy> retry_policies;  // By group.
  std::vector<Text> checked_groups;      // Those whose health takes a passing check, or a person's word.

  // Only in the inventory.
  std::optional<NomadDeployment> deployment;  // The newest one.
  std::vector<NomadObstacle> obstacles;

  // Only in a JobRecord.
  std::uint64_t spec_hash = 0;       // Equal for a version and its copy.
  std::vector<std::string> changes;  // Names of the fields that differ from the version before.

  bool is_batch() const { return scheduler == "batch" || scheduler == "sysbatch"; }
  bool runs_on_every_node() const { return scheduler == "system" || scheduler == "sysbatch"; }
};

// All that Nomad still has about one job.
struct JobRecord {
  std::vector<NomadJob> versions;  // Each list is oldest first. No versions: there is no such job.
  std::vector<NomadDeployment> deployments;
  std::vector<NomadEvaluation> evaluations;
  std::vector<AllocationPtr> allocations;
};

// Null for an object of another system or kind.
const Allocation* AsAllocation(const Object* object);
const NomadJob* AsNomadJob(const Object* object);

// Whether `allocation` has failed, and Nomad is going to replace it. Before 2.0.1 its job can be "dead" meanwhile.
bool AwaitsRetry(const Allocation& allocation, const NomadJob& job);

// The newest allocation of each slot among those of `job`'s version.
std::vector<const Allocation*> LastAttempts(const NomadJob& job, std::span<const AllocationPtr> allocations);

}  // namespace runlens
