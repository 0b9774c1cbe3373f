#include <algorithm>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "inventory/gaps.h"
#include "operations/queues/running_workloads.h"
#include "operations/services.h"
#include "server/refusal.h"
#include "server/routes.h"

// Kueue's visibility API, for running workloads, as the Kubernetes aggregator expects of a server behind it.
namespace runlens {
namespace {

constexpr std::int64_t kDefaultLimit = 1000;
constexpr std::int64_t kLargestLimit = 100'000;
constexpr std::string_view kKind = "RunningWorkloadsSummary";
// kubectl prints it. It names nothing, because the caller may have no right to the Workloads in question.
constexpr std::string_view kSkipped = R"(299 - "runlens could not decode some Workloads, so this list may lack them")";

struct QueueResource {
  std::string_view plural;
  std::string_view singular;
  bool is_namespaced;
  std::string_view help;
};

constexpr QueueResource kResources[] = {
    {"clusterqueues", "clusterqueue", false,
     "A ClusterQueue's admitted, unfinished Workloads, oldest admission first."},
    {"localqueues", "localqueue", true, "A LocalQueue's admitted, unfinished Workloads, oldest admission first."},
};

constexpr std::string_view kSchema = R"json({"type": "object", "required": ["kind", "apiVersion", "items"],
  "properties": {
    "kind": {"const": "RunningWorkloadsSummary"}, "apiVersion": {"type": "string"}, "metadata": {"type": "object"},
    "items": {"type": "array", "items": {"type": "object", "properties": {
      "metadata": {"type": "object", "description": "name, namespace, creationTimestamp and ownerReferences."},
      "priority": {"type": "integer"}, "localQueueName": {"type": "string"},
      "admissionTime": {"type": ["string", "null"]}}}}}})json";

std::string GroupVersion() { return fmt::format("{}/{}", kVisibilityGroup, kVisibilityVersion); }

// As in Kueue, the first value counts, an empty one is bad, and other parameters are ignored.
Result<std::int64_t> NumberIn(const Arguments& query, std::string_view name) {
  const std::vector<std::string_view> values = query.GetAll(name);
  if (values.empty()) return 0;
  const std::string_view text = values.front();
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  if (const std::optional<std::int64_t> number = ParseInteger(text.substr(has_plus ? 1 : 0))) return *number;
  return Fail(Code::kInvalid, "{} must be a whole number, not \"{}\"", name, text);
}

bool SkippedSomeWorkloads(const Cluster& cluster, std::string_view ns) {
  constexpr Kind kKinds[] = {Kind::kWorkload};
  return !DescribeGaps(cluster.TakeSnapshot().coverage(), kKinds, Scope(ns), cluster.Now()).empty();
}

Result<ServerResponse> ListRunning(const QueueResource& resource, const Services& services, const Call& call) {
  const Result<std::int64_t> offset = NumberIn(call.query, "offset");
  RETURN_IF_ERROR(offset);
  const Result<std::int64_t> limit = NumberIn(call.query, "limit");
  RETURN_IF_ERROR(limit);
  const RunningWorkloadsQuery query{
      .ns = call.path.Get("namespace"),
      .queue = call.path.Get("name"),
      .offset = static_cast<std::size_t>(std::max<std::int64_t>(*offset, 0)),
      .limit =
          static_cast<std::size_t>(*limit == 0 ? kDefaultLimit : std::clamp<std::int64_t>(*limit, 0, kLargestLimit))};
  Result<Reply> reply = ListRunningWorkloads(services.cluster, query);
  if (reply) {
    Result<ServerResponse> response = MakeResponse(kJsonType, *std::move(reply));
    if (response && SkippedSomeWorkloads(services.cluster, query.ns))
      response->headers.emplace_back("Warning", kSkipped);
    return response;
  }
  if (reply.error().code != Code::kNotFound) return Failure(reply.error());
  JsonWriter details;
  details.BeginObject().Field("name", query.queue).Field("group", kVisibilityGroup).Field("kind", resource.singular);
  return MakeRefusal(call.http.path, 404, reply.error(), details.EndObject().Take());
}

Route RunningRoute(const QueueResource& resource, const Services& services) {
  std::vector<Parameter> parameters{
      {"name", "The queue."},
      {.name = "offset", .help = "How many to skip.", .type = Parameter::Type::kInteger, .minimum = INT64_MIN},
      {.name = "limit",
       .help = "At most this many: 1000 if absent or 0, and never more than 100000.",
       .type = Parameter::Type::kInteger,
       .minimum = INT64_MIN}};
  if (resource.is_namespaced) parameters.insert(parameters.begin(), {"namespace", "The queue's namespace."});
  const auto rights = [&resource](const Call& call) {
    return std::vector<Right>{{.verb = "get",
                               .group = std::string(kVisibilityGroup),
                               .version = std::string(kVisibilityVersion),
                               .resource = std::string(resource.plural),
                               .subresource = "runningworkloads",
                               .ns = std::string(call.path.Get("namespace")),
                               .name = std::string(call.path.Get("name"))}};
  };
  return {.path = fmt::format("/apis/{}/{}{}/{{name}}/runningworkloads", GroupVersion(),
                              resource.is_namespaced ? "namespaces/{namespace}/" : "", resource.plural),
          .answer = [&resource, &services](const Call& call) { return ListRunning(resource, services, call); },
          .rights = rights,
          .help = resource.help,
          .parameters = std::move(parameters),
          .reply_schema = kSchema};
}

// The queues themselves have no verbs, so kubectl and the namespace controller leave them alone.
std::string ResourceList() {
  JsonWriter json;
  json.BeginObject().Field("kind", "APIResourceList").Field("apiVersion", "v1").Field("groupVersion", GroupVersion());
  json.Key("resources").BeginArray();
  for (const QueueResource& resource : kResources) {
    json.BeginObject().Field("name", resource.plural).Field("singularName", resource.singular);
    json.Field("namespaced", resource.is_namespaced).Field("kind", kKind).Key("verbs").Raw("[]").EndObject();
    json.BeginObject().Field("name", fmt::format("{}/runningworkloads", resource.plural)).Field("singularName", "");
    json.Field("namespaced", resource.is_namespaced).Field("kind", kKind).Key("verbs").Raw(R"(["get"])").EndObject();
  }
  return json.EndArray().EndObject().Take();
}

std::string Group() {
  JsonWriter json;
  json.BeginObject().Field("groupVersion", GroupVersion()).Field("version", kVisibilityVersion).EndObject();
  const std::string version = json.Take();
  return fmt::format(R"({{"kind":"APIGroup","apiVersion":"v1","name":"{}","versions":[{}],"preferredVersion":{}}})",
                     kVisibilityGroup, version, version);
}

// Discovery answers whatever the state of the cluster, because a failure here stalls every namespace's deletion.
// It asks for no right, because the aggregator makes some of these calls as a user with no group.
Route DiscoveryRoute(std::string path, std::string body) {
  return {.path = std::move(path),
          .answer = [body = std::move(body) + "\n"](const Call& /*call*/) { return MakeResponse(kJsonType, body); },
          .rights = NoRights,
          .help = "Kubernetes API discovery, for the aggregator.",
          .reply_schema = R"({"type": "object", "required": ["kind", "apiVersion"]})"};
}

}  // namespace

std::vector<Route> VisibilityRoutes(Fleet& fleet, const ServerOptions& /*options*/) {
  std::vector<Route> routes{
      DiscoveryRoute("/apis", fmt::format(R"({{"kind":"APIGroupList","apiVersion":"v1","groups":[{}]}})", Group())),
      DiscoveryRoute(fmt::format("/apis/{}", kVisibilityGroup), Group()),
      DiscoveryRoute("/apis/" + GroupVersion(), ResourceList()),
  };
  for (const QueueResource& resource : kResources) routes.push_back(RunningRoute(resource, fleet.first()));
  return routes;
}

}  // namespace runlens
