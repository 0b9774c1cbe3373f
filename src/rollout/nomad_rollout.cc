#include "rollout/nomad_rollout.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

using Stage = Attempt::Stage;

const NomadJob* FindVersion(const JobRecord& record, std::int64_t version) {
  const auto found = std::ranges::find(record.versions, version, &NomadJob::version);
  return found == record.versions.end() ? nullptr : &*found;
}

// The version that was restored after `failed`, if the one after it is a revert.
std::optional<std::int64_t> RestoredAfter(const NomadJob& failed, const Attempt& attempt, const JobRecord& record) {
  const NomadJob* copy = FindVersion(record, failed.version + 1);
  if (copy == nullptr || copy->is_stopped || failed.is_stopped || failed.is_batch()) return std::nullopt;
  const NomadDeployment* deployment = DeploymentOf(failed, record);
  if (deployment != nullptr) {
    const auto named = ParseInteger(After(deployment->description, " - rolling back to job version "));
    if (named) return named;
  }
  const bool has_come_up = deployment == nullptr ? failed.is_stable : deployment->status == "successful";
  const bool has_worked = has_come_up && !attempt.was_up;
  for (const NomadJob& earlier : record.versions | std::views::reverse) {
    if (earlier.version >= failed.version) continue;
    // Only Nomad's own revert keeps the time of submission. A person's is known by its content.
    if (earlier.submitted_at == copy->submitted_at) return earlier.version;
    if (!has_worked && earlier.is_stable && earlier.spec_hash == copy->spec_hash) return earlier.version;
  }
  return std::nullopt;
}

std::vector<std::string> ChangesSince(std::int64_t base, const NomadJob& version, const JobRecord& record) {
  std::vector<std::string> changes;
  for (const NomadJob& step : record.versions) {
    if (step.version <= base || step.version > version.version) continue;
    for (const std::string& change : step.changes) {
      if (std::ranges::count(changes, change) == 0) changes.push_back(change);
    }
  }
  return changes;
}

std::string WhatRuns(const JobRecord& record) {
  const NomadJob& job = record.versions.back();
  std::set<std::int64_t> versions;
  std::int64_t running = 0;
  for (const AllocationPtr& allocation : record.allocations) {
    if (!allocation->is_live() || allocation->phase != Pod::Phase::kRunning || allocation->healthy == false) continue;
    ++running;
    versions.insert(allocation->job_version);
  }
  if (running == 0) return "Nothing runs";
  std::vector<std::string> names;
  names.reserve(versions.size());
  for (const std::int64_t version : versions) names.push_back(fmt::format("v{}", version));
  std::int64_t wanted = 0;
  for (const PodSet& group : job.pod_sets) wanted += group.count;
  const std::string count =
      job.runs_on_every_node() ? Count(running, "allocation") : fmt::format("{} of {}", running, wanted);
  return fmt::format("{} still {}, on {}", count, running == 1 ? "runs" : "run", ListInWords(names));
}

std::string SinceSuccess(const NomadJob& version, const JobRecord& record) {
  const NomadJob& newest = record.versions.back();
  if (newest.is_stopped) return "The job has since been stopped";
  return newest.version > version.version ? fmt::format("v{} has since replaced it", newest.version) : "";
}

}  // namespace

NomadRelease LatestRelease(const JobRecord& record, Settling& settling) {
  const NomadJob& newest = record.versions.back();
  const NomadJob* before = FindVersion(record, newest.version - 1);
  const bool is_revert =
      before != nullptr && RestoredAfter(*before, AttemptOf(*before, record, {}, settling), record).has_value();
  const bool is_stop = before != nullptr && newest.is_stopped && !before->is_stopped && !before->is_stable;
  return {newest.ns, newest.name, newest.create_index, is_revert || is_stop ? before->version : newest.version};
}

NomadRelease ReleaseOf(const NomadEvaluation& evaluation, const JobRecord& record) {
  NomadRelease release{evaluation.ns, evaluation.job};
  for (const NomadJob& version : record.versions) {
    if (version.create_index <= evaluation.create_index) release.job_create_index = version.create_index;
    if (version.modify_index > evaluation.create_index) break;
    release.version = version.version;
    // A submission and its evaluation are one write, except for a job that another one has started.
    release.is_unchanged = evaluation.triggered_by == "job-register" && version.parent.empty() &&
                           version.modify_index < evaluation.create_index;
  }
  return release;
}

Rollout RolloutOf(const NomadRelease& release, const JobRecord& record, const NomadEvidence& evidence,
                  Settling& settling) {
  Rollout rollout{.run_id = fmt::format("{}/nomad/{}", release.ns, release.job), .name = release.job.str()};
  const bool is_purged = record.versions.empty() || record.versions.back().create_index != release.job_create_index;
  const NomadJob* version = is_purged ? nullptr : FindVersion(record, release.version);
  if (version == nullptr) {
    rollout.attempt = {
        .version = release.version < 0 ? "" : fmt::format("v{}", release.version),
        .stage = Stage::kCancelled,
        .ending = is_purged ? "the job was purged" : "superseded so long ago that Nomad no longer has it"};
    return rollout;
  }
  rollout.is_batch = version->is_batch();
  rollout.is_unchanged = release.is_unchanged;
  rollout.attempt = AttemptOf(*version, record, evidence, settling);
  const std::optional<std::int64_t> restored = RestoredAfter(*version, rollout.attempt, record);
  rollout.changes = ChangesSince(restored.value_or(version->version - 1), *version, record);
  const NomadJob* last = restored ? FindVersion(record, version->version + 1) : version;
  if (restored) {
    if (rollout.attempt.stage != Stage::kFailed) {
      const bool is_automatic = last->submitted_at < version->submitted_at;
      rollout.attempt.stage = Stage::kFailed;
      rollout.attempt.ending =
          is_automatic ? "Nomad reverted it, and has since garbage-collected the details" : "somebody reverted it";
    }
    rollout.revert = {fmt::format("v{}", *restored), AttemptOf(*last, record, evidence, settling)};
  }
  const Stage stage = rollout.revert ? rollout.revert->attempt.stage : rollout.attempt.stage;
  if (!rollout.is_batch && stage == Stage::kFailed) rollout.aftermath = WhatRuns(record);
  if (!rollout.is_batch && stage == Stage::kSucceeded) rollout.aftermath = SinceSuccess(*last, record);
  return rollout;
}

}  // namespace runlens
