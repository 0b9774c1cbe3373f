#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "metrics/curated_table.h"

namespace runlens {

// How labels and resources are named, with what the user has changed.
class Curation {
 public:
  // Each of `renames` is "LABEL=TAG", and each of `resources` "RESOURCE=ENDING".
  static Result<Curation> Create(const std::vector<std::string_view>& renames,
                                 const std::vector<std::string_view>& resources, bool keeps_followers);

  // The view lives as long as this object and `label`.
  std::string_view TagOf(const CuratedMetric& metric, std::string_view label) const;
  // "gpu" for "nvidia.com/gpu", and kOtherResources for one that has no ending of its own.
  std::string_view EndingOf(std::string_view resource) const;
  bool keeps_followers() const { return keeps_followers_; }

  static constexpr std::string_view kOtherResources = "other";

 private:
  using Names = std::map<std::string, std::string, std::less<>>;

  Names tags_ = {
      {"cluster_queue", "kueue_cluster_queue"},
      {"flavor", "kueue_resource_flavor"},
      {"version", "go_version"},
      // A label must not pass for a tag that is added here, or for one that Datadog acts on.
      {"endpoint", "exported_endpoint"},
      {"host", "exported_host"},
      {"le", "exported_le"},
      {"quantile", "exported_quantile"},
      {"upper_bound", "exported_upper_bound"},
  };
  Names endings_ = {{"cpu", "cpu"}, {"memory", "memory"}, {"nvidia.com/gpu", "gpu"}};
  bool keeps_followers_ = false;
};

}  // namespace runlens
