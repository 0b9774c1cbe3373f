#include "telemetry/find_exporters.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/json/json.h"
#include "base/json/json_splitter.h"
#include "base/parallel.h"
#include "base/text/strings.h"
#include "clients/kubernetes/client.h"

namespace runlens {
namespace {

struct ExporterInstall {
  std::string_view label;
  std::vector<std::string_view> values;  // Empty: any that has `ending`.
  std::string_view usual_ns;
  std::int64_t port;
  std::string_view ending;
};

const ExporterInstall kExporterInstalls[] = {
    {"app", {"nvidia-dcgm-exporter", "nvidia-dcgm-exporter-dra"}, "gpu-operator", 9400},
    {"app.kubernetes.io/name", {"dcgm-exporter", "gke-managed-dcgm-exporter"}, "gke-managed-system", 9400},
    {"k8s-app", {"dcgm-exporter", "tpu-device-plugin"}, "kube-system", 9400},
    {"app", {}, "kube-amd-gpu", 5000, "metrics-exporter"},
};

struct ExporterCandidate {
  Text node;
  GpuExporter exporter;
  bool is_of_daemon_set = false;
  std::string created_at;
};

bool HasLabelOf(const ExporterInstall& install, std::string_view value) {
  if (!install.values.empty()) return std::ranges::count(install.values, value) > 0;
  return value.ends_with(install.ending) && Contains(value, "amd");
}

std::int64_t PortOf(const Json& pod, const ExporterInstall& install) {
  for (const Json& container : pod["spec"]["containers"].items()) {
    for (const Json& port : container["ports"].items()) {
      if (port["name"].string().ends_with("metrics")) return port["containerPort"].integer();
    }
  }
  constexpr std::int64_t kTpuPort = 2112;
  return pod["metadata"]["labels"]["k8s-app"].string() == "tpu-device-plugin" ? kTpuPort : install.port;
}

Result<std::vector<ExporterCandidate>> ListInstall(const KubernetesClient& client, const ExporterInstall& install,
                                                   std::string_view ns, const ExporterSearch& search) {
  std::string labels(install.label);
  if (!install.values.empty()) labels += fmt::format(" in ({})", Join(install.values, ","));
  std::string fields = "status.phase=Running";
  if (!search.node.empty() && search.node.find_first_of(",=!\\") == std::string_view::npos)
    fields += fmt::format(",spec.nodeName={}", search.node);
  const Result<HttpResponse> response =
      client.Get({.path = ns.empty() ? "/api/v1/pods" : fmt::format("/api/v1/namespaces/{}/pods", EscapeUrl(ns)),
                  .query = {{"labelSelector", labels}, {"fieldSelector", fields}, {"resourceVersion", "0"}},
                  .stop = search.stop});
  RETURN_IF_ERROR(response);
  std::vector<ExporterCandidate> found;
  JsonSplitter splitter(*response->body, "items");
  while (true) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    RETURN_IF_ERROR(part);
    if (!*part) return found;
    if ((*part)->type != JsonPart::Type::kElement || !Contains((*part)->json, install.ending)) continue;
    const Result<Json> pod = Json::Parse((*part)->json);
    RETURN_IF_ERROR(pod);
    const Json& metadata = (*pod)["metadata"];
    if (!HasLabelOf(install, metadata["labels"][install.label].string())) continue;
    const auto is_daemon_set = [](const Json& owner) { return owner["kind"].string() == "DaemonSet"; };
    found.push_back({(*pod)["spec"]["nodeName"].string(),
                     {metadata["namespace"].string(), metadata["name"].string(), PortOf(*pod, install)},
                     std::ranges::any_of(metadata["ownerReferences"].items(), is_daemon_set),
                     metadata["creationTimestamp"].string()});
  }
}

}  // namespace

Result<ExportersByNode> FindExporters(const KubernetesClient& client, const ExporterSearch& search) {
  std::vector<Result<std::vector<ExporterCandidate>>> lists(std::size(kExporterInstalls));
  ForEachInParallel(lists.size(), lists.size(), [&](std::size_t i) {
    const ExporterInstall& install = kExporterInstalls[i];
    if (install.values.empty() && !search.wants_amd) return;
    lists[i] = ListInstall(client, install, search.ns, search);
    if (!lists[i] && lists[i].error().code == Code::kForbidden && search.ns.empty())
      lists[i] = ListInstall(client, install, install.usual_ns, search);
  });
  std::vector<ExporterCandidate> candidates;
  for (const auto& list : lists) {
    if (list) candidates.insert(candidates.end(), list->begin(), list->end());
  }
  for (const auto& list : lists) {
    if (!list && (candidates.empty() || list.error().code != Code::kForbidden)) return Failure(list.error());
  }
  // Any tenant can give a pod such a label, but the real exporter was on the node first.
  std::ranges::stable_sort(candidates, {}, [](const ExporterCandidate& candidate) {
    return std::tuple(!candidate.is_of_daemon_set, std::string_view(candidate.created_at));
  });
  ExportersByNode exporters;
  for (const ExporterCandidate& candidate : candidates) exporters.emplace(candidate.node, candidate.exporter);
  return exporters;
}

}  // namespace runlens
