#include "history/identity/cluster_marks.h"

#include <set>
#include <utility>
#include <vector>

#include "base/io/files.h"
#include "base/json/json.h"
#include "clients/kubernetes/api_errors.h"
#include "clients/kubernetes/client.h"
#include "clients/nomad/client.h"
#include "cluster/cluster.h"

namespace runlens {
namespace {

constexpr Duration kPatienceForMarks = 5s;

Result<Json> GetSmallJson(const Cluster& cluster, std::string path, Fields query, const std::stop_token& stop) {
  Result<HttpResponse> response = cluster.kubernetes()->Get(
      {.path = std::move(path), .query = std::move(query), .idle_timeout = kPatienceForMarks, .stop = stop});
  RETURN_IF_ERROR(response);
  return ReadAll(*response->body, kSmallFileBytes).and_then([](const std::string& text) { return Json::Parse(text); });
}

void AddMark(Marks& marks, Mark kind, std::string_view value) {
  constexpr std::size_t kLongestMark = 128;
  if (!value.empty() && value.size() <= kLongestMark) marks.emplace(kind, value);
}

bool IsRefusal(const Error& error) { return error.code == Code::kForbidden || error.code == Code::kNotFound; }

ApiRequest ProbeRequest(const std::stop_token& stop) {
  return {.path = "/livez", .accept = "*/*", .idle_timeout = kPatienceForMarks, .stop = stop};
}

std::string PathOfNamespace(std::string_view name) { return "/api/v1/namespaces/" + EscapeUrl(name); }

std::set<std::string> MarkingNamespaces(const Cluster& cluster) {
  std::set<std::string> names = {"kube-system", cluster.kubernetes()->DefaultNamespace(),
                                 cluster.ScopeOf("").NamespaceIn(System::kKubernetes)};
  names.erase("");
  return names;
}

void AskAheadForMarks(const Cluster& cluster, const std::stop_token& stop) {
  std::vector<ApiRequest> requests{ProbeRequest(stop)};
  for (const std::string& name : MarkingNamespaces(cluster))
    requests.push_back({.path = PathOfNamespace(name), .stop = stop});
  cluster.kubernetes()->AskAhead(requests);
}

Result<void> AddNamespaceMarks(const Cluster& cluster, const std::stop_token& stop, Marks& marks) {
  for (const std::string& name : MarkingNamespaces(cluster)) {
    const auto space = AskForNamespace(cluster, name, stop);
    if (!space && !IsRefusal(space.error())) return Failure(space.error());
    if (space && *space) AddMark(marks, name == "kube-system" ? Mark::kKubeSystem : Mark::kNamespace, (*space)->uid);
  }
  return {};
}

// Nomad rotates its keys every month, and a server can be down for longer.
Result<void> AddNodeMarks(const Cluster& cluster, const std::stop_token& stop, Marks& marks) {
  const Result<Json> nodes = cluster.nomad()->GetJson(
      {.path = "/v1/nodes", .query = {{"per_page", "8"}}, .stop = stop, .idle_timeout = kPatienceForMarks});
  if (!nodes) return IsRefusal(nodes.error()) ? Result<void>() : Failure(nodes.error());
  for (const Json& node : nodes->items()) AddMark(marks, Mark::kNomadNode, node["ID"].string());
  return {};
}

}  // namespace

Result<Marks> ReadQuickMarks(const Cluster& cluster, System system, const std::stop_token& stop) {
  Marks marks;
  if (system == System::kNomad) {
    const Result<Json> keys =
        cluster.nomad()->GetJson({.path = "/.well-known/jwks.json", .stop = stop, .idle_timeout = kPatienceForMarks});
    if (!keys) return IsRefusal(keys.error()) ? Result<Marks>() : Failure(keys.error());
    for (const Json& key : (*keys)["keys"].items()) AddMark(marks, Mark::kNomadKey, key["kid"].string());
    return marks;
  }
  // Each reply names the priority level that served it, and probes have the same one whoever sends them.
  const Result<HttpResponse> response = cluster.kubernetes()->Get(ProbeRequest(stop));
  if (!response) return IsRefusal(response.error()) ? Result<Marks>() : Failure(response.error());
  // A reply that is read to its end leaves the connection to the next request.
  static_cast<void>(ReadAll(*response->body, kSmallFileBytes));
  AddMark(marks, Mark::kPriorityLevel, FindHeader(response->headers, "X-Kubernetes-PF-PriorityLevel-UID"));
  return marks;
}

Result<Marks> ReadMarks(const Cluster& cluster, System system, const std::stop_token& stop) {
  if (system == System::kKubernetes) AskAheadForMarks(cluster, stop);
  Result<Marks> quick = ReadQuickMarks(cluster, system, stop);
  if (!quick && IsUnreachable(quick.error())) return quick;
  Marks marks = quick.value_or(Marks());
  const Result<void> more =
      system == System::kNomad ? AddNodeMarks(cluster, stop, marks) : AddNamespaceMarks(cluster, stop, marks);
  if (!marks.empty() || (quick && more)) return marks;
  // A proxy can fail these requests for good, and yet pass on the lists.
  if (cluster.TakeSnapshot().IsComplete(Kind::kPod, cluster.ScopeOf("").NamespaceIn(system), system)) return marks;
  return Failure(quick ? more.error() : quick.error());
}

Result<std::optional<NamespaceIdentity>> AskForNamespace(const Cluster& cluster, std::string_view name,
                                                         const std::stop_token& stop) {
  Result<Json> space = GetSmallJson(cluster, PathOfNamespace(name), {}, stop);
  if (!space && space.error().code == Code::kNotFound) return std::nullopt;
  // A tenant may get its own, and a server's role often has only list and watch.
  if (!space && space.error().code == Code::kForbidden) {
    const auto list =
        GetSmallJson(cluster, "/api/v1/namespaces", {{"fieldSelector", fmt::format("metadata.name={}", name)}}, stop);
    RETURN_IF_ERROR(list);
    if ((*list)["items"].items().empty()) return std::nullopt;
    space = (*list)["items"].items().front();
  }
  RETURN_IF_ERROR(space);
  const Json& metadata = (*space)["metadata"];
  const std::optional<Time> created_at = ParseRfc3339(metadata["creationTimestamp"].string());
  if (!created_at || metadata["name"].string() != name) return Fail(Code::kNotFound, "the reply is no such namespace");
  return NamespaceIdentity{metadata["uid"].string(), *created_at};
}

Result<bool> HasEventOf(const Cluster& cluster, std::string_view ns, std::string_view uid,
                        const std::stop_token& stop) {
  return GetSmallJson(cluster, fmt::format("/api/v1/namespaces/{}/events", EscapeUrl(ns)),
                      {{"fieldSelector", fmt::format("involvedObject.uid={}", uid)}}, stop)
      .map([](const Json& list) { return !list["items"].items().empty(); });
}

}  // namespace runlens
