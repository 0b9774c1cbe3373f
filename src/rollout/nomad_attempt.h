#pragma once

#include <functional>
#include <map>
#include <optional>

#include "diagnose/logs/log_reading.h"
#include "model/nomad.h"
#include "model/rollout.h"
#include "rollout/settling.h"

namespace runlens {

// What is known of a job beyond Nomad's servers' record of it.
struct NomadEvidence {
  std::map<Text, FailingCheck> failing_checks;  // By allocation ID.
  // What the log of a task says about its last exit. Nothing if it cannot be read.
  std::function<std::optional<LogFinding>(const AllocationPtr& allocation, const Text& task)> read_log;
};

// How far `version` has got, by its deployment where that still exists and else by its allocations.
Attempt AttemptOf(const NomadJob& version, const JobRecord& record, const NomadEvidence& evidence, Settling& settling);

// Null if it never had one, or Nomad has collected it.
const NomadDeployment* DeploymentOf(const NomadJob& version, const JobRecord& record);

}  // namespace runlens
