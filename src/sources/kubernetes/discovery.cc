#include "sources/kubernetes/discovery.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/parallel.h"

namespace runlens {
namespace {

constexpr std::string_view kAggregatedOrLegacy =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

constexpr std::size_t kParallelGroups = 16;

Result<Json> ParseDiscovery(const Result<HttpResponse>& response) {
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

ApiRequest ServedVersions::Request(const ServedVersions& known, const std::stop_token& stop) {
  return {.path = "/apis", .accept = std::string(kAggregatedOrLegacy), .stop = stop, .etag = known.etag_};
}

Result<ServedVersions> ServedVersions::Fetch(const KubernetesClient& client, const ServedVersions& known,
                                             const std::stop_token& stop) {
  const Result<HttpResponse> response = client.Get(Request(known, stop));
  if (response && response->status == 304) return known;
  const Result<Json> reply = ParseDiscovery(response);
  RETURN_IF_ERROR(reply);
  ServedVersions served;
  if (const std::string& kind = (*reply)["kind"].string(); kind == "APIGroupDiscoveryList") {
    served.AddAggregated((*reply)["items"]);
    const auto is_told = [](const GroupVersion& entry) { return entry.plurals.has_value(); };
    if (std::ranges::all_of(served.group_versions_, is_told)) served.etag_ = FindHeader(response->headers, "ETag");
  } else if (kind == "APIGroupList") {
    served.AddLegacy((*reply)["groups"], client, stop);
  } else {
    return Fail(Code::kUnavailable, "the server's answer to discovery is not a list of API groups");
  }
  return served;
}

ServedVersions ServedVersions::Read(const Json& written) {
  ServedVersions served;
  served.etag_ = written["etag"].string();
  for (const Json& entry : written["group_versions"].items()) {
    std::set<std::string> plurals;
    for (const Json& plural : entry["plurals"].items()) plurals.insert(plural.string());
    served.group_versions_.push_back({entry["group"].string(), entry["version"].string(), std::move(plurals)});
  }
  return served;
}

void ServedVersions::Write(JsonWriter& json) const {
  json.BeginObject().Field("etag", etag_).Key("group_versions").BeginArray();
  for (const GroupVersion& entry : group_versions_) {
    if (!entry.plurals) continue;
    json.BeginObject().Field("group", entry.group).Field("version", entry.version);
    json.ArrayField("plurals", *entry.plurals).EndObject();
  }
  json.EndArray().EndObject();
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
  ForEachInParallel(group_versions_.size(), kParallelGroups, [&](std::size_t index) {
    GroupVersion& entry = group_versions_[index];
    const Result<Json> reply = ParseDiscovery(
        client.Get({.path = fmt::format("/apis/{}/{}", entry.group, EscapeUrl(entry.version)), .stop = stop}));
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

void Discovery::Remember(ServedVersions earlier) {
  const std::scoped_lock lock(mutex_);
  remembered_ = std::make_shared<const ServedVersions>(std::move(earlier));
}

std::shared_ptr<const ServedVersions> Discovery::Latest() const {
  const std::scoped_lock lock(mutex_);
  return fetched_ == nullptr ? remembered_ : fetched_;
}

Result<std::shared_ptr<const ServedVersions>> Discovery::Fetch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const ServedVersions> known = remembered_;
  lock.unlock();
  Result<ServedVersions> fetched = ServedVersions::Fetch(*client_, *known, stop);
  RETURN_IF_ERROR(fetched);
  if (stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");  // Some groups may be missing.
  lock.lock();
  fetched_ = std::make_shared<const ServedVersions>(*std::move(fetched));
  return fetched_;
}

Result<std::vector<std::string_view>> Discovery::VersionsOf(const ResourceType& type, Duration max_age,
                                                            Duration max_failure_age, const std::stop_token& stop) {
  if (type.always_served) return type.versions;
  using Shared = Result<std::shared_ptr<const ServedVersions>>;
  const Shared served =
      served_.Get([&](const Shared& last, Duration age) { return age < (last ? max_age : max_failure_age); },
                  [&] { return Fetch(stop); }, stop);
  RETURN_IF_ERROR(served);
  return (*served)->Of(type);
}

}  // namespace runlens
