#pragma once

#include "kinds/run_kind.h"
#include "schema/owner_draft.h"

namespace runlens {

// What the files of several kinds share.

using OwnerTable = Table<OwnerDraft>;
using Wants = RunKind::Wants;

Ending ByCondition(const Owner& owner);
Ending ByPhase(const Owner& owner);
Ending WhenScaledToZero(const Owner& owner);
inline Ending NeverEnds(const Owner& /*owner*/) { return {}; }
// For an operator that restarts a run by deleting its pods, so that no pod counts a restart.
std::optional<OwnTrouble> KeepsRestarting(const Owner& owner, const Run& run, Time now);
// Keeps a bounded number of `all_parts`.
void KeepParts(OwnerDraft& owner, bool (*is_wanted)(const PartStatus& part));
inline AfterEviction Replaces(const Eviction& /*eviction*/) { return {}; }

OwnerTable ControlFields();
inline auto RoleTemplate() { return Nest<&RoleDraft::pod>("template", PodTemplateFields()); }
Table<RoleCounts> CountFields();
bool FinishCountedRoles(OwnerDraft& owner, Reading& reading);

// Each of `roles` becomes a pod set.
void AddRoles(OwnerDraft& owner, RunManifest& manifest, Reading& reading);

// An AppWrapper can wrap these.
OwnerTable JobSetSpecFields();
OwnerTable KubeflowSpecFields();
OwnerTable RayClusterSpecFields();
OwnerTable RayJobSpecFields();
OwnerTable LeaderWorkerSpecFields();
bool FinishLeaderWorkerSet(OwnerDraft& set, Reading& reading);

}  // namespace runlens
