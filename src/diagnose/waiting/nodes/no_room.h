#pragma once

#include <string_view>

#include "diagnose/inquiry.h"
#include "diagnose/waiting/nodes/node_survey.h"

namespace runlens {

// The nodes that the pod may use lack the room for it: says which resource, and what would make room.
Verdict ExplainNoRoom(const Inquiry& inquiry, const PodSpec& spec, const NodeSurvey& survey);

// The reason of a pod that needs `need` on one node, where `nodes` have that much `free` only between them.
Phrase SayScattered(std::string_view need, const NodeAmounts& free, const NodeSet& nodes);

}  // namespace runlens
