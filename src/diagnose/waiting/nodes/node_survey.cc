#include "diagnose/waiting/nodes/node_survey.h"

namespace runlens {

NodeSurvey::NodeSurvey(const PodSpec& spec, const Snapshot& snapshot) : index(NodeIndex::Of(snapshot)) {
  full = index.labels().Selected(spec, index.all());
  unselected = index.all() - full;
  tainted = index.taints().Repelling(spec.tolerations, full);
  full -= tainted;
  fitting = index.free().Fitting(spec.requests, full);
  full -= fitting;
}

}  // namespace runlens
