#include "cluster/own_permissions.h"

#include <cstddef>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "clients/kubernetes/client.h"
#include "cluster/cluster.h"

namespace runlens {

bool IsDeniedToOwnUser(const Cluster& cluster, const Permission& permission, const std::stop_token& stop) {
  constexpr std::size_t kMostReviewBytes = std::size_t{64} << 10U;
  if (cluster.kubernetes() == nullptr) return false;
  JsonWriter spec;
  spec.BeginObject().Key("resourceAttributes").BeginObject().Field("verb", permission.verb);
  spec.Field("group", permission.group).Field("resource", permission.resource);
  spec.Field("subresource", permission.subresource).Field("namespace", permission.ns).Field("name", permission.name);
  const Result<HttpResponse> response = cluster.kubernetes()->Review(
      {.kind = ReviewKind::kSelfAccess, .spec = spec.EndObject().EndObject().Take(), .timeout = 2s, .stop = stop});
  if (!response) return false;
  const Result<Json> review = ReadAll(*response->body, kMostReviewBytes).and_then(Json::Parse);
  if (!review) return false;
  const Json& allowed = (*review)["status"]["allowed"];
  return !allowed.is_null() && !allowed.boolean();
}

}  // namespace runlens
