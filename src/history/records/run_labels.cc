#include "history/records/run_labels.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/secrets/secrets.h"

namespace runlens {
namespace {

template <typename Predicate>
Labels LabelsWhere(const Labels& labels, const Predicate& is_wanted) {
  Labels kept;
  for (const auto& [key, value] : labels) {
    const bool fits = kept.size() < kMostKeptLabels && key.view().size() + value.view().size() <= kMostKeptLabelBytes;
    if (fits && is_wanted(key, value)) kept[key] = value;
  }
  return kept;
}

Labels WithMaskedValues(const Labels& labels) {
  Labels masked;
  for (const auto& [key, value] : labels) {
    const std::string text = MaskSecrets(value);
    masked[key] = value == text ? value : Text(text);
  }
  return masked;
}

// The different sets of `keys` among its pods. It stops at one more than can be kept.
std::vector<Labels> KindsOfPods(const Run& run, const std::map<Text, std::set<Text>>& keys) {
  std::vector<Labels> kinds;
  for (const RunPod& member : run.pods) {
    Labels kind = LabelsWhere(member.pod->labels, [&](const Text& key, const Text&) { return keys.contains(key); });
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(std::move(kind));
    if (kinds.size() > kMostKindsOfPods) break;
  }
  return kinds;
}

// The values of each label of its pods that `known` lacks, as far as it takes to tell that they are too many.
std::map<Text, std::set<Text>> OtherLabelsOfPods(const Run& run, const Labels& known) {
  std::map<Text, std::set<Text>> values;
  for (const RunPod& member : run.pods) {
    for (const auto& [key, value] : member.pod->labels) {
      if (known.Has(key) || run.labels().Has(key) || (values.size() >= kMostKeptLabels && !values.contains(key)))
        continue;
      if (std::set<Text>& seen = values[key]; seen.size() <= kMostKindsOfPods) seen.insert(value);
    }
  }
  return values;
}

}  // namespace

bool RunLabels::IsSelectedBy(const Selector& selector) const {
  Labels common = own;
  common.AddMissing(of_all_pods);
  if (of_some_pods.empty()) return selector.Matches(common);
  return std::ranges::any_of(of_some_pods, [&](const Labels& kind) {
    Labels merged = common;
    merged.AddMissing(kind);
    return selector.Matches(merged);
  });
}

Text RunLabels::ValueOf(std::string_view key) const {
  if (own.Has(key)) return own.Get(key);
  if (of_all_pods.Has(key)) return of_all_pods.Get(key);
  const auto kind = std::ranges::find_if(of_some_pods, [&](const Labels& labels) { return labels.Has(key); });
  return kind == of_some_pods.end() ? Text() : kind->Get(key);
}

RunLabels LabelsOf(const Run& run) {
  RunLabels kept{.submitter = run.submitter.empty() ? Text() : Text(MaskSecrets(run.submitter)),
                 .own = WithMaskedValues(LabelsWhere(run.labels(), [](const Text&, const Text&) { return true; }))};
  if (run.pods.empty()) return kept;
  const auto is_of_all_pods = [&](const Text& key, const Text& value) {
    return !run.labels().Has(key) && std::ranges::all_of(run.pods, [&](const RunPod& member) {
      const Text* its = member.pod->labels.Find(key);
      return its != nullptr && *its == value;
    });
  };
  kept.of_all_pods = WithMaskedValues(LabelsWhere(run.pods.front().pod->labels, is_of_all_pods));
  std::map<Text, std::set<Text>> differing = OtherLabelsOfPods(run, kept.of_all_pods);
  std::erase_if(differing, [](const auto& label) { return label.second.size() > kMostKindsOfPods; });
  while (!differing.empty()) {
    const std::vector<Labels> kinds = KindsOfPods(run, differing);
    if (kinds.size() <= kMostKindsOfPods) {
      std::ranges::transform(kinds, std::back_inserter(kept.of_some_pods), WithMaskedValues);
      break;
    }
    differing.erase(std::ranges::max_element(differing, {}, [](const auto& label) { return label.second.size(); }));
  }
  return kept;
}

}  // namespace runlens
