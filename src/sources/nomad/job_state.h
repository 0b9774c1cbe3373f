#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/nomad.h"

namespace runlens {

// What Nomad's separate lists say of one job.
struct JobState {
  std::optional<NomadJob> job;
  std::optional<NomadDeployment> deployment;  // The newest.
  std::map<std::string, NomadEvaluation> blocked;
  std::map<Text, AllocationPtr> allocations;  // By ID.
};

// The job as the inventory wants it, with how it ended and how many allocations it should have now.
// Nomad's own status says neither: a batch job is "dead" whether it worked or not. Null for what is no run.
std::shared_ptr<const NomadJob> OwnerOf(const JobState& state);

}  // namespace runlens
