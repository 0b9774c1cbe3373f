#include "diagnose/inquiry.h"

#include <algorithm>

namespace runlens {

const NodeSurvey& Surroundings::SurveyFor(const PodSpecPtr& spec) {
  constexpr std::size_t kSurveysKept = 32;
  const auto known = std::ranges::find_if(surveys_, [&](const auto& entry) {
    const PodSpec& other = *entry.first;
    return other.requests == spec->requests && other.node_selector == spec->node_selector &&
           other.node_affinity == spec->node_affinity && other.tolerations == spec->tolerations;
  });
  if (known != surveys_.end()) return known->second;
  if (surveys_.size() == kSurveysKept) surveys_.pop_front();
  return surveys_.emplace_back(spec, NodeSurvey(*spec, *snapshot_)).second;
}

const LogReading* Inquiry::Read(const LogWish& wish) {
  if (is_brief()) return nullptr;
  const auto found = logs->find(wish.key());
  if (found != logs->end()) return &found->second;
  wishes.push_back(wish);
  return nullptr;
}

}  // namespace runlens
