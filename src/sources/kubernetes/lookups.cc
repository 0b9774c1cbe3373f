#include "sources/kubernetes/lookups.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/text/strings.h"
#include "model/event.h"
#include "sources/decode/object_decoder.h"
#include "sources/kubernetes/requests.h"

namespace runlens {
namespace {

// An API server cannot list by owner, so these are the children that are known to tell something.
constexpr struct {
  std::string_view owner_kind;
  std::string_view api_version;
  std::string_view api_kind;
} kTellingChildren[] = {
    {"Workload", "autoscaling.x-k8s.io/v1", "ProvisioningRequest"},
    {"Revision", "autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler"},
};

Result<std::vector<LookedUp>> ListItems(const KubernetesClient& client, const ResourceType& type,
                                        std::string_view api_version, const ApiRequest& request) {
  const Result<Json> list = GetJson(client, request);
  if (!list) return Failure(CoverageError(list.error()));
  std::vector<LookedUp> found;
  ObjectDecoder decoder;
  for (const Json& item : (*list)["items"].items()) {
    decoder.LoadJson(item.Dump());
    if (const Result<ObjectPtr> object = decoder.DecodeJson(type); object && *object != nullptr)
      found.push_back({*object, decoder.TrimJson(type, api_version)});
  }
  return found;
}

// Whoever can create a pod writes its owner's apiVersion, kind and name, so they are text in the path and the query.
bool IsPlainName(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.'; };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

// The core group, which has the Secrets, is never asked.
Result<std::vector<LookedUp>> ListUnknownKind(const KubernetesClient& client, const OwnerRef& of, const Text& ns,
                                              const std::stop_token& stop) {
  if (!IsPlainName(of.group()) || !IsPlainName(After(of.api_version, "/"))) return {};
  const std::string folder = "/apis/" + of.api_version.str();
  const Result<Json> served = GetJson(client, {.path = folder, .stop = stop});
  if (!served && served.error().code == Code::kNotFound) return {};
  if (!served) return Failure(CoverageError(served.error()));
  for (const Json& resource : (*served)["resources"].items()) {
    const std::string& plural = resource["name"].string();
    if (of.kind != resource["kind"].string() || !resource["namespaced"].boolean() || !IsPlainName(plural)) continue;
    ApiRequest request{.path = fmt::format("{}/namespaces/{}/{}", folder, EscapeUrl(ns), plural),
                       .query = {{"resourceVersion", "0"}},
                       .stop = stop};
    if (IsPlainName(of.name)) request.query.emplace_back("fieldSelector", "metadata.name=" + of.name.str());
    return ListItems(client, UnknownType(of.group(), of.kind), of.api_version, request);
  }
  return {};
}

Result<std::vector<LookedUp>> ListEvents(const KubernetesClient& client, const Text& ns, const std::string& selector,
                                         const Text& value, const std::stop_token& stop) {
  if (!IsPlainName(value)) return {};
  return ListItems(client, *FindResourceType("", "Event"), "v1",
                   {.path = fmt::format("/api/v1/namespaces/{}/events", EscapeUrl(ns)),
                    .query = {{"fieldSelector", selector + value.str()}},
                    .stop = stop});
}

Result<std::vector<LookedUp>> ListCandidates(const KubernetesClient& client, const Lookup& lookup,
                                             const std::stop_token& stop) {
  if (lookup.what == Lookup::What::kItself) return ListUnknownKind(client, lookup.subject, lookup.ns, stop);
  if (lookup.what == Lookup::What::kNormalEvents)
    return ListEvents(client, lookup.ns, "type=Normal,involvedObject.uid=", lookup.subject.uid, stop);
  if (lookup.what == Lookup::What::kEventsByName)
    return ListEvents(client, lookup.ns,
                      fmt::format("involvedObject.kind={},involvedObject.name=", lookup.subject.kind),
                      lookup.subject.name, stop);
  for (const auto& child : kTellingChildren) {
    if (lookup.subject.kind == child.owner_kind)
      return ListUnknownKind(client, {child.api_version, child.api_kind}, lookup.ns, stop);
  }
  return {};
}

bool Answers(const Object& object, const Lookup& lookup) {
  const Text& uid = lookup.subject.uid;
  if (const auto* event = As<Event>(&object))
    return uid.empty() ? event->subject_name == lookup.subject.name : event->subject_uid == uid;
  return lookup.what == Lookup::What::kItself ? object.uid == uid
                                              : std::ranges::count(object.owners, uid, &OwnerRef::uid) > 0;
}

}  // namespace

Result<std::vector<LookedUp>> LookUpInCluster(const KubernetesClient& client, const Lookup& lookup,
                                              const std::stop_token& stop) {
  Result<std::vector<LookedUp>> found = ListCandidates(client, lookup, stop);
  if (found) std::erase_if(*found, [&](const LookedUp& candidate) { return !Answers(*candidate.object, lookup); });
  return found;
}

}  // namespace runlens
