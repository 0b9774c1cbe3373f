#include "metrics/curation.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {

Result<Curation> Curation::Create(const std::vector<std::string_view>& renames,
                                  const std::vector<std::string_view>& resources, bool keeps_followers) {
  const Curation usual;
  Curation curation;
  curation.keeps_followers_ = keeps_followers;
  for (const std::string_view rename : renames) {
    const std::string_view label = Trim(Before(rename, "="));
    const std::string_view tag = Trim(After(rename, "="));
    if (!IsLabelName(label) || !IsLabelName(tag) || tag.starts_with("__")) {
      return Fail(Code::kInvalid, "--metrics-rename takes LABEL=TAG, in letters, digits and _, not \"{}\"", rename);
    }
    if (usual.tags_.contains(tag) && usual.tags_.find(tag)->second.starts_with("exported_")) {
      return Fail(Code::kInvalid, "--metrics-rename {}: the tag {} has a meaning of its own", rename, tag);
    }
    curation.tags_[std::string(label)] = tag;
  }
  for (const std::string_view entry : resources) {
    const std::string_view resource = Trim(Before(entry, "="));
    std::string ending(Trim(After(entry, "=")));
    std::ranges::replace(ending, '/', '.');
    std::ranges::replace(ending, '-', '_');
    std::string word = "_" + ending;
    std::ranges::replace(word, '.', '_');
    if (resource.empty() || ending.empty() || !IsLabelName(word)) {
      return Fail(Code::kInvalid, "--metrics-resource takes RESOURCE=NAME, as in google.com/tpu=tpu, not \"{}\"",
                  entry);
    }
    if (usual.endings_.contains(resource) && usual.EndingOf(resource) != ending) {
      return Fail(Code::kInvalid, "--metrics-resource {}: {} is always .{}", entry, resource, usual.EndingOf(resource));
    }
    curation.endings_[std::string(resource)] = ending;
  }
  return curation;
}

std::string_view Curation::TagOf(const CuratedMetric& metric, std::string_view label) const {
  if (label == "name" && metric.is_of_local_queue() && !tags_.contains(label)) label = "kueue_local_queue";
  const auto found = tags_.find(label);
  return found == tags_.end() ? label : std::string_view(found->second);
}

std::string_view Curation::EndingOf(std::string_view resource) const {
  const auto found = endings_.find(resource);
  return found == endings_.end() ? kOtherResources : std::string_view(found->second);
}

}  // namespace runlens
