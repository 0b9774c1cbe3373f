#include "sources/kubernetes/discovery.h"

#include <algorithm>
#include <optional>

#include "base/parallel.h"

namespace runlens {
namespace {

constexpr std::string_view kAggregatedOrLegacy =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

Result<Json> GetDiscovery(const KubernetesClient& client, const ApiRequest& request) {
  const Result<HttpResponse> response = client.Get(request);
  RETURN_IF_ERROR(response);
  const Result<std::string> body = ReadAll(*response->body, std::size_t{64} << 20U);
  RETURN_IF_ERROR(body);
  Result<Json> json = Json::Parse(*body);
  if (json) return json;
  return Fail(Code::kUnavailable, "the server's answer to discovery is not JSON");
}

bool IsWanted(std::string_view group) {
  return std::ranges::any_of(ResourceTypes(),
                             [&](const ResourceType& type) { return !type.always_served && type.group == group; });
}

std::set<std::string> Plurals(const Json& resources, std::string_view key) {
  std::set<std::string> plurals;
  for (const Json& resource : resources.items()) plurals.insert(resource[key].string());
  return plurals;
}

}  // namespace

Result<ServedVersions> ServedVersions::Fetch(const KubernetesClient& client, const std::stop_token& stop) {
  const Result<Json> reply =
      GetDiscovery(client, {.path = "/apis", .accept = std::string(kAggregatedOrLegacy), .stop = stop});
  RETURN_IF_ERROR(reply);
  ServedVersions served;
  if (const std::string& kind = (*reply)["kind"].string(); kind == "APIGroupDiscoveryList") {
    served.AddAggregated((*reply)["items"]);
  } else if (kind == "APIGroupList") {
    served.AddLegacy((*reply)["groups"], client, stop);
  } else {
    return Fail(Code::kUnavailable, "the server's answer to discovery is no list of API groups");
  }
  return served;
}

void ServedVersions::AddAggregated(const Json& groups) {
  for (const Json& group : groups.items()) {
    const std::string& name = group["metadata"]["name"].string();
    if (!IsWanted(name)) continue;
    for (const Json& version : group["versions"].items()) {
      GroupVersion entry{name, version["version"].string(), Plurals(version["resources"], "resource")};
      if (version["freshness"].string() == "Stale") {
        entry.plurals = Fail(Code::kUnavailable, "the server's discovery of {} is stale", name);
      }
      group_versions_.push_back(std::move(entry));
    }
  }
}

void ServedVersions::AddLegacy(const Json& groups, const KubernetesClient& client, const std::stop_token& stop) {
  for (const Json& group : groups.items()) {
    if (!IsWanted(group["name"].string())) continue;
    for (const Json& version : group["versions"].items()) {
      group_versions_.push_back({group["name"].string(), version["version"].string()});
    }
  }
  ForEachInParallel(group_versions_.size(), 4, [&](std::size_t index) {
    GroupVersion& entry = group_versions_[index];
    const Result<Json> reply =
        GetDiscovery(client, {.path = fmt::format("/apis/{}/{}", entry.group, EscapeUrl(entry.version)), .stop = stop});
    if (reply) {
      entry.plurals = Plurals((*reply)["resources"], "name");
    } else if (reply.error().code != Code::kNotFound) {
      entry.plurals = Failure(reply.error());
    }
  });
}

Result<std::vector<std::string_view>> ServedVersions::Of(const ResourceType& type) const {
  std::set<std::string_view> served;
  std::optional<Error> doubt;
  for (const GroupVersion& entry : group_versions_) {
    if (entry.group != type.group) continue;
    if (!entry.plurals) doubt = entry.plurals.error();
    if (entry.plurals && entry.plurals->contains(std::string(type.plural))) served.insert(entry.version);
  }
  std::vector<std::string_view> readable = type.versions;
  std::erase_if(readable, [&](std::string_view version) { return !served.contains(version); });
  if (!readable.empty()) return readable;
  if (doubt) return Failure(*doubt);
  if (served.empty()) return readable;
  return Fail(Code::kUnavailable, "served only as {}, which runlens cannot read", *served.begin());
}

Result<std::vector<std::string_view>> Discovery::VersionsOf(const ResourceType& type, Duration max_age,
                                                            Duration max_failure_age, const std::stop_token& stop) {
  if (type.always_served) return type.versions;
  using Shared = Result<std::shared_ptr<const ServedVersions>>;
  const auto fetch = [&]() -> Shared {
    Result<ServedVersions> fetched = ServedVersions::Fetch(*client_, stop);
    RETURN_IF_ERROR(fetched);
    if (stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");  // Some groups may be missing.
    return std::make_shared<const ServedVersions>(*std::move(fetched));
  };
  const Shared served = served_.Get(
      [&](const Shared& last, Duration age) { return age < (last ? max_age : max_failure_age); }, fetch, stop);
  RETURN_IF_ERROR(served);
  return (*served)->Of(type);
}

}  // namespace runlens
