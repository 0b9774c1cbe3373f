#pragma once

#include <optional>
#include <string>

#include "diagnose/logs/log_reading.h"
#include "model/cause.h"
#include "model/nomad.h"
#include "model/verdict.h"

// Why an allocation failed or was not placed. Nomad's own descriptions give the consequence and never the cause.
namespace runlens {

struct NomadFault {
  Cause cause = Cause::kUnknown;
  Text task;
  std::string what;   // "task app exited 3"
  std::string quote;  // The telling line of its log, or a check's output.
  Time at;
  std::int64_t exit_code = 0;
  bool is_in_log = false;  // The task's log can say more.
  bool blames_check = false;
};

// False for a batch job's tasks, and for a step before or after the main ones.
bool MustStayUp(const Allocation& allocation, const NomadJob& job, const Text& task);

// What went wrong with `allocation` on its own account. Nothing if it is well, or if Nomad itself stopped it.
// `check` is its failing check, if one is known.
std::optional<NomadFault> FindFault(const Allocation& allocation, const NomadJob& job,
                                    const FailingCheck* check = nullptr);

NomadFault ExplainCheck(const FailingCheck& check);

// Adds to `fault` what the task's log says.
void Sharpen(NomadFault& fault, const LogFinding& finding);

// Why the scheduler has no node for a group of `job`.
NomadFault ExplainObstacle(const NomadObstacle& obstacle, const NomadJob& job);

// "canary 638e8a80 on node-3"
std::string PlaceOf(const Allocation& allocation);

// "nomad job status -namespace=prod web", fit to be pasted.
Step NomadCommand(std::string_view words, const NomadJob& job, std::string_view argument);

}  // namespace runlens
