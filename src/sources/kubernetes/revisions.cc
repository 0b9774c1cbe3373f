#include "sources/kubernetes/revisions.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/text/strings.h"
#include "sources/kubernetes/requests.h"

namespace runlens {
namespace {

constexpr std::string_view kGeneratedFields[] = {"$patch", "pod-template-hash", "creationTimestamp"};

void HashFields(const Json& value, const std::string& path, std::map<std::string, std::uint64_t>& fields) {
  const auto below = [&](const std::string& key) { return path.empty() ? key : path + "." + key; };
  const auto is_named = [](const Json& item) { return item["name"].is_string(); };
  if (value.is_object()) {
    for (const auto& [key, member] : value.members()) {
      if (std::ranges::count(kGeneratedFields, key) > 0) continue;
      const bool is_wrapper = (path.empty() && (key == "spec" || key == "metadata")) || key == "value";
      HashFields(member, is_wrapper ? path : below(key), fields);
    }
  } else if (!value.items().empty() && std::ranges::all_of(value.items(), is_named)) {
    for (const Json& item : value.items()) {
      Json::Object rest = item.members();
      std::erase_if(rest, [](const auto& member) { return member.first == "name"; });
      HashFields(Json(std::move(rest)), below(item["name"].string()), fields);
    }
  } else {
    fields[path] = std::hash<std::string>()(value.Dump());
  }
}

Revision DecodeRevision(const Json& item) {
  const Json& metadata = item["metadata"];
  const Json& annotations = metadata["annotations"];
  const bool is_replica_set = item["spec"].is_object();
  Revision revision{.number = ParseInteger(annotations[kRevisionAnnotation].string()).value_or(0),
                    .former_numbers = ParseFormerNumbers(annotations[kRevisionHistoryAnnotation].string()),
                    .name = metadata["name"].string(),
                    .hash = metadata["labels"][is_replica_set ? "pod-template-hash" : kRevisionHashLabel].string(),
                    .created_at = ParseRfc3339(metadata["creationTimestamp"].string()).value_or(Time{})};
  if (!is_replica_set) revision.number = item["revision"].integer();
  HashFields((is_replica_set ? item : item["data"])["spec"]["template"], "", revision.fields);
  return revision;
}

}  // namespace

Result<RevisionHistory> ReadRevisions(const KubernetesClient& client, const Owner& owner, const std::stop_token& stop) {
  const std::string folder = fmt::format("/apis/apps/v1/namespaces/{}/", EscapeUrl(owner.ns));
  // Listing is a right that following it needs anyway, while getting is not.
  const Result<Json> found = GetJson(client, {.path = folder + ToLower(owner.type) + "s",
                                              .query = {{"fieldSelector", "metadata.name=" + owner.name.str()}},
                                              .stop = stop});
  RETURN_IF_ERROR(found);
  if ((*found)["items"].items().empty()) return Fail(Code::kNotFound, "it has been deleted");
  const Json& spec = (*found)["items"].items().front()["spec"];
  RevisionHistory history{.partition = spec["updateStrategy"]["rollingUpdate"]["partition"].integer(),
                          .updates_on_delete = spec["updateStrategy"]["type"].string() == "OnDelete"};

  std::vector<std::string> labels;
  for (const auto& [key, value] : spec["selector"]["matchLabels"].members())
    labels.push_back(key + "=" + value.string());
  const Result<Json> list =
      GetJson(client, {.path = folder + (owner.type == "Deployment" ? "replicasets" : "controllerrevisions"),
                       .query = {{"labelSelector", Join(labels, ",")}},
                       .stop = stop});
  if (!list && list.error().code == Code::kForbidden) return history;
  RETURN_IF_ERROR(list);
  const auto is_owner = [&](const Json& reference) { return owner.uid == reference["uid"].string(); };
  for (const Json& item : (*list)["items"].items()) {
    if (std::ranges::any_of(item["metadata"]["ownerReferences"].items(), is_owner)) {
      history.revisions.push_back(DecodeRevision(item));
    }
  }
  std::ranges::sort(history.revisions, {}, &Revision::number);
  return history;
}

}  // namespace runlens
