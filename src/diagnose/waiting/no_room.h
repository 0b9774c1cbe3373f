#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// The nodes that the pod may use lack the room for it: says which resource, and what would make room.
Verdict ExplainNoRoom(const Inquiry& inquiry, const PodSpec& spec, const NodeSurvey& survey);

}  // namespace runlens
