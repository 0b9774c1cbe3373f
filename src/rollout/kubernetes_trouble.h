#pragma once

#include <optional>

#include "rollout/kubernetes_rollout.h"

namespace runlens {

bool IsOfRevision(const Pod& pod, const Revision& revision);

// What `why` would say, if that is about `revision`. With none, about any pod of the run.
std::optional<Trouble> FindTrouble(const RunView& view, const Revision* revision, bool is_batch);

// Whether a pod of `attempt` has failed in a way that waiting will not mend.
bool IsBroken(const Attempt& attempt);

// For a revision whose pods are gone: what the events that outlive them say.
std::optional<Trouble> TroubleInEvents(const RunView& view, const Revision& revision);

}  // namespace runlens
