#pragma once

#include <string>
#include <vector>

#include "kinds/name_shape.h"
#include "logs/naming_rules.h"
#include "logs/store.h"

namespace runlens {

// Selects the pods of `run`, deleted ones included. `neighbours` are other runs of its namespace; it is enough to
// pass those that CanSharePodNames accepts.
LogSelector SelectorOfRun(const Run& run, const std::vector<RunPtr>& neighbours);
// Whether these runs could give their pods the same name.
bool CanSharePodNames(const Run& a, const Run& b);

// How many of the deleted pods of `run` its selector finds; with `by_rank`, if they are asked for by their ranks.
NamesKnown NamesKnownOf(const Run& run, bool by_rank);

// Whether `name` can be that of a pod of `selector`, deleted or not.
bool IsOwnPod(const LogSelector& selector, const std::string& name);

// RE2 for the whole name of any namespace that `selector` may read.
std::string RegexOfReadable(const LogSelector& selector);

}  // namespace runlens
