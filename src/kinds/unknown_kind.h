#pragma once

#include <optional>
#include "kinds/run_kind.h"

namespace runlens {

// The trouble of an owner whose kind has no file here.
std::optional<OwnTrouble> SaysThatItFailed(const Owner& owner, const Run& run, Time now);

}  // namespace runlens
