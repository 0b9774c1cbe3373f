#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "model/labels.h"
#include "model/run.h"
#include "model/selector.h"

namespace runlens {

// Of a run's own labels, and again of each pod's.
inline constexpr std::size_t kMostKeptLabels = 64;
inline constexpr std::size_t kMostKeptLabelBytes = 400;  // A key and its value.
inline constexpr std::size_t kMostKindsOfPods = 16;

// Whose a run is and what selects it, in a bounded size. Secrets in it are masked.
struct RunLabels {
  Text submitter;
  Labels own;
  // These two leave out the keys of `own`, which count first.
  Labels of_all_pods;
  std::vector<Labels> of_some_pods;  // One for each way in which its pods differ. Empty if they do not.

  // As Run::IsSelectedBy would have it.
  bool IsSelectedBy(const Selector& selector) const;
  // Its own value, or else that of the first pod that has one. Empty without.
  Text ValueOf(std::string_view key) const;
  bool operator==(const RunLabels&) const = default;
};

// Where its pods differ in more than kMostKindsOfPods ways, it drops the labels with the most values, such as an index.
RunLabels LabelsOf(const Run& run);

}  // namespace runlens
