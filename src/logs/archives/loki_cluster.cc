#include "logs/archives/loki_cluster.h"

#include <algorithm>
#include <vector>

#include "base/text/strings.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

constexpr std::string_view kClusterLabels[] = {"cluster", "k8s_cluster_name", "cluster_name", "k8s_cluster"};
constexpr std::string_view kPodUidLabels[] = {"k8s_pod_uid", "pod_uid"};
// Their value is the kubelet's file: /var/log/pods/<namespace>_<pod>_<uid>/<container>/0.log.
constexpr std::string_view kFileLabels[] = {"filename", "log_file_path"};
constexpr std::size_t kEnoughPods = 10;
// A shipper can stamp a line with the time at which it read it.
constexpr Duration kLatestStamp = 10min;

// The first of `labels` that `entry` has, or nothing.
std::string_view FirstPresent(const LokiEntry& entry, std::span<const std::string_view> labels) {
  const auto found = std::ranges::find_if(labels, [&](std::string_view label) { return !entry.Find(label).empty(); });
  return found == labels.end() ? "" : *found;
}

// Filters of LogQL that only lines of `selector`'s own pods pass, the surest first.
std::vector<std::string> OwnLineFilters(const LogSelector& selector, const LokiNames& names, const LokiEntry& sample) {
  std::vector<std::string> uids;
  std::vector<std::string> random_names;
  const Pod* placed = nullptr;
  for (const RunPod& member : selector.pods) {
    const Pod& pod = *member.pod;
    if (!pod.uid.empty() && uids.size() < kEnoughPods) uids.push_back(QuoteRegex(pod.uid));
    if (HasRandomEnd(pod.name) && random_names.size() < kEnoughPods) random_names.push_back(QuoteRegex(pod.name));
    if (placed == nullptr && !pod.node.empty()) placed = &pod;
  }
  std::vector<std::string> filters;
  if (const std::string_view label = FirstPresent(sample, kPodUidLabels); !label.empty() && !uids.empty()) {
    filters.push_back(LokiMatcher(label, "=~", Join(uids, "|")));
  } else if (!PodUidOf(sample).empty() && !uids.empty()) {
    filters.push_back(LokiMatcher(FirstPresent(sample, kFileLabels), "=~", ".*_(" + Join(uids, "|") + ")/.*"));
  }
  if (!random_names.empty()) filters.push_back(LokiMatcher(names.pod, "=~", Join(random_names, "|")));
  if (placed != nullptr && !sample.Find(names.node).empty()) {
    filters.push_back(LokiMatcher(names.pod, "=", placed->name) + " | " + LokiMatcher(names.node, "=", placed->node));
  }
  return filters;
}

// Whether the run's pod of that name had ended long before.
bool IsTooLate(const LokiEntry& entry, const LogSelector& selector, const LokiNames& names) {
  return std::ranges::any_of(selector.pods, [&](const RunPod& member) {
    const Pod& pod = *member.pod;
    return pod.name == entry.Find(names.pod) && pod.ns == entry.Find(names.ns) && pod.is_finished() &&
           IsSet(pod.last_exit_at()) && entry.time > pod.last_exit_at() + kLatestStamp;
  });
}

// The one cluster that has lines in `range`. Empty if there is none, or if there are several.
Result<std::string> OnlyClusterIn(const LokiSearch& loki, LokiRange range) {
  const Result<std::vector<LokiEntry>> some = loki.FindAny(range);
  RETURN_IF_ERROR(some);
  std::string cluster(some->empty() ? "" : ClusterOf(some->front()));
  if (cluster.empty()) return cluster;
  range.query += " | " + LokiMatcher(FirstPresent(some->front(), kClusterLabels), "!=", cluster);
  const Result<std::vector<LokiEntry>> others = loki.FindAny(std::move(range));
  RETURN_IF_ERROR(others);
  return others->empty() ? cluster : "";
}

}  // namespace

std::string_view ClusterOf(const LokiEntry& entry) { return entry.Find(FirstPresent(entry, kClusterLabels)); }

std::string_view PodUidOf(const LokiEntry& entry) {
  if (const std::string_view label = FirstPresent(entry, kPodUidLabels); !label.empty()) return entry.Find(label);
  const std::vector<std::string_view> path = Split(entry.Find(FirstPresent(entry, kFileLabels)), '/');
  if (path.size() < 3 || !Contains(path.back(), ".log")) return {};
  const std::vector<std::string_view> folder = Split(path[path.size() - 3], '_');
  return folder.size() == 3 ? folder.back() : "";
}

bool LokiCluster::Excludes(const LokiEntry& entry) const {
  const std::string_view cluster = ClusterOf(entry);
  return !cluster.empty() && (own.empty() ? cluster == foreign : cluster != own);
}

Result<LokiCluster> FindLokiCluster(const LokiSearch& loki, const LogSelector& selector, const LokiNames& names,
                                    const LokiRange& life, const LokiEntry& newest) {
  LokiCluster cluster;
  if (ClusterOf(newest).empty() || !selector.client_id.empty()) return cluster;
  for (const std::string& filter : OwnLineFilters(selector, names, newest)) {
    LokiRange own = life;
    own.query += " | " + filter;
    const Result<std::string> only = OnlyClusterIn(loki, std::move(own));
    RETURN_IF_ERROR(only);
    if (!only->empty()) return LokiCluster{.own = *only};
    cluster.may_learn_more = true;
  }
  if (IsTooLate(newest, selector, names)) cluster.foreign = ClusterOf(newest);
  return cluster;
}

}  // namespace runlens
