#include "diagnose/waiting/node_survey.h"

namespace runlens {

NodeSurvey::NodeSurvey(const PodSpec& spec, const Snapshot& snapshot) {
  for (const auto& [name, entry] : snapshot.free_nodes().by_name()) {
    if (UnmetRequirement(spec, *entry.node)) {
      unselected.push_back(&entry);
    } else if (!UntoleratedTaints(spec, *entry.node).empty()) {
      tainted.push_back(&entry);
    } else {
      (CountThatFit(spec.requests, entry.free) > 0 ? fitting : full).push_back(&entry);
    }
  }
}

bool IsLargeEnough(const PodSpec& spec, const Node& node) { return CountThatFit(spec.requests, node.allocatable) > 0; }

}  // namespace runlens
