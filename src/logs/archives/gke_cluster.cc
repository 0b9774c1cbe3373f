#include "logs/archives/gke_cluster.h"

#include <algorithm>

#include "base/text/strings.h"
#include "clients/kubernetes/client.h"

namespace runlens {
namespace {

constexpr Duration kBetweenTries = 5min;

// gcloud names a context's cluster "gke_<project>_<location>_<cluster>".
GkeCluster ClusterOfContext(const KubernetesClient& kubernetes) {
  const std::string description = kubernetes.Describe();
  const std::vector<std::string_view> parts = Split(Before(After(description, "\""), "\""), '_');
  if (parts.size() != 4 || parts[0] != "gke") return {};
  return {std::string(parts[1]), std::string(parts[2]), std::string(parts[3])};
}

}  // namespace

std::string GkeCluster::Describe() const {
  return name.empty() ? "" : fmt::format("{}/{}/{}", project, location, name);
}

std::vector<std::string> GkeCluster::Terms() const {
  if (name.empty()) return {};
  std::vector<std::string> terms = {"resource.labels.cluster_name=" + QuoteForQuery(name)};
  // A name can recur in another region or project. Any comparison with a missing label is false, so these allow one.
  if (!location.empty()) terms.push_back(fmt::format("(NOT resource.labels.location!={})", QuoteForQuery(location)));
  // gcloud also takes a project's number, and then names the context after that.
  if (!project.empty() && !ParseInteger(project)) {
    terms.push_back(fmt::format("(NOT resource.labels.project_id!={})", QuoteForQuery(project)));
  }
  return terms;
}

GkeCluster GkeClusterOf(const Json& entry) {
  const Json& place = entry["resource"]["labels"];
  return {place["project_id"].string(), place["location"].string(), place["cluster_name"].string()};
}

GkeClusterFinder::GkeClusterFinder(const LogStoreOptions& options)
    : is_live_(options.kubernetes != nullptr), cluster_{.name = options.cloud_logging_cluster} {
  if (cluster_.name.empty() && is_live_) cluster_ = ClusterOfContext(*options.kubernetes);
}

Result<void> GkeClusterFinder::Learn(const CloudLoggingClient& client, const ArchiveScan& scan) const {
  const LogSelector& selector = scan.query->selector;
  const auto member = std::ranges::find_if(selector.pods, [](const RunPod& p) { return !p.pod->node.empty(); });
  if (!is_live_ || member == selector.pods.end()) return {};
  const auto now = std::chrono::steady_clock::now();
  if (const std::scoped_lock lock(mutex_); !cluster_.name.empty() || now < next_try_) return {};
  const std::string filter = fmt::format(
      R"(resource.type="k8s_container" AND resource.labels.namespace_name={} AND labels."{}"={} AND timestamp>="{}")",
      QuoteForQuery(member->pod->ns), kGkeNodeLabel, QuoteForQuery(member->pod->node),
      FormatRfc3339(member->pod->created_at));
  const Result<Json> reply = client.List(
      {.filter = filter, .newest_first = false, .page_size = 1, .can_wait = scan.can_wait, .stop = scan.query->stop});
  RETURN_IF_ERROR(reply);
  const std::scoped_lock lock(mutex_);
  next_try_ = now + kBetweenTries;
  for (const Json& entry : (*reply)["entries"].items()) cluster_ = GkeClusterOf(entry);
  return {};
}

GkeCluster GkeClusterFinder::Get() const {
  const std::scoped_lock lock(mutex_);
  return cluster_;
}

}  // namespace runlens
