#pragma once

#include <cstdint>

#include "model/nomad.h"
#include "model/rollout.h"
#include "rollout/nomad_attempt.h"

namespace runlens {

// The version of a job whose rollout is followed.
struct NomadRelease {
  Text ns;
  Text job;
  std::int64_t job_create_index = 0;  // Tells the job from a later one of the same name.
  std::int64_t version = -1;          // Negative if Nomad no longer has it.
  bool is_unchanged = false;
};

// The newest version; or, if that is a revert, the one that it replaced. `record` must have a version.
NomadRelease LatestRelease(const JobRecord& record, Settling& settling);
// The version that `evaluation` was made for.
NomadRelease ReleaseOf(const NomadEvaluation& evaluation, const JobRecord& record);

Rollout RolloutOf(const NomadRelease& release, const JobRecord& record, const NomadEvidence& evidence,
                  Settling& settling);

}  // namespace runlens
