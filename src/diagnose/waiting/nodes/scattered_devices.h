#pragma once

#include <optional>

#include "diagnose/inquiry.h"
#include "diagnose/waiting/nodes/node_survey.h"

namespace runlens {

// For a pod whose DRA claims the scheduler could not allocate: says so if there are enough free GPUs, but on no one
// node.
std::optional<Verdict> DevicesAreScattered(const Inquiry& inquiry, const Pod& pod, const NodeSurvey& survey);

}  // namespace runlens
