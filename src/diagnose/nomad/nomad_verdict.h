#pragma once

#include <optional>

#include "diagnose/inquiry.h"

namespace runlens {

// The verdict on a Nomad job that has failed or waits. Nothing where the rules for any run say enough.
std::optional<Verdict> ExplainNomadJob(Inquiry& inquiry);

}  // namespace runlens
