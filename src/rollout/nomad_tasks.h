#pragma once

#include <span>
#include <vector>

#include "diagnose/nomad/nomad_faults.h"
#include "model/nomad.h"
#include "model/rollout.h"
#include "rollout/settling.h"

// What a job's allocations do now, whatever Nomad once made of them. `last` is what LastAttempts gives.
namespace runlens {

// Whether it is wanted, and each of its tasks that has to stay up runs.
bool IsUp(const Allocation& allocation, const NomadJob& job);

// The tasks of a service that no check vouches for.
std::vector<Unproven> FindUnproven(const NomadJob& job, std::span<const Allocation* const> last);

// Whether the version `job`, which `next` has replaced, never got over `fault` of `allocation`.
bool WasLeftBroken(const Allocation& allocation, const NomadFault& fault, const NomadJob& job, const NomadJob& next,
                   const JobRecord& record, const Settling& settling);

// Whether `next` replaced the version `job` before all of its tasks had settled. It leaves crashes to WasLeftBroken.
bool WasCutShort(const NomadJob& job, const NomadJob& next, const JobRecord& record, const Settling& settling);

// Whether a batch job has its nodes, and what has taken them away.
Foothold FootholdOf(const NomadJob& job, std::span<const Allocation* const> last, const JobRecord& record);

}  // namespace runlens
