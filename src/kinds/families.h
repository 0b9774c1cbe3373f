#pragma once

#include <vector>
#include "kinds/run_kind.h"

namespace runlens {

// Each is a file of this folder.
std::vector<RunKind> CoreKinds();
std::vector<RunKind> JobKinds();
std::vector<RunKind> AppsKinds();
std::vector<RunKind> LeaderWorkerSetKinds();
std::vector<RunKind> JobSetKinds();
std::vector<RunKind> KubeflowKinds();
std::vector<RunKind> RayKinds();
std::vector<RunKind> AppWrapperKinds();
std::vector<RunKind> ArgoKinds();
std::vector<RunKind> VolcanoKinds();
std::vector<RunKind> SparkKinds();
std::vector<RunKind> ServingKinds();
std::vector<RunKind> NomadKinds();

// The first kind of a name has its usual group, which the ids of runs rest on. So add a namesake after it.
inline constexpr std::vector<RunKind> (*kKindFamilies[])() = {
    CoreKinds,       JobKinds,  AppsKinds,    LeaderWorkerSetKinds, JobSetKinds,  KubeflowKinds, RayKinds,
    AppWrapperKinds, ArgoKinds, VolcanoKinds, SparkKinds,           ServingKinds, NomadKinds};

}  // namespace runlens
