#include "cluster/own_user.h"

#include "base/io/files.h"
#include "base/json/json.h"
#include "base/text/strings.h"
#include "clients/kubernetes/client.h"
#include "cluster/cluster.h"

namespace runlens {

Result<std::string> OwnUserName(const Cluster& cluster, const std::stop_token& stop) {
  if (cluster.kubernetes() == nullptr) {
    if (std::string user = Environment("USER"); !user.empty()) return user;
    return Fail(Code::kInvalid, "there is no cluster to ask, and $USER is not set");
  }
  const Result<HttpResponse> response =
      cluster.kubernetes()->Review({.kind = ReviewKind::kSelf, .spec = "{}", .stop = stop});
  RETURN_IF_ERROR(response);
  const Result<Json> review = ReadAll(*response->body, kSmallFileBytes).and_then(Json::Parse);
  RETURN_IF_ERROR(review);
  const std::string& user = (*review)["status"]["userInfo"]["username"].string();
  if (user.empty()) return Fail(Code::kUnavailable, "{} names no user", cluster.kubernetes()->Describe());
  return user;
}

}  // namespace runlens
