#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "auth/authority.h"
#include "base/result.h"
#include "net/http_server.h"
#include "operations/operation.h"

namespace runlens {

inline constexpr std::string_view kJsonType = "application/json";

// A request that has found its route.
struct Call {
  const ServerRequest& http;
  Caller caller;
  Arguments path;   // What stood for each {name} of the route's path, unescaped.
  Arguments query;  // Unescaped, and not yet checked.
};

// The rights to all that runlens can show: every pod and its logs, every node and every ClusterQueue.
std::vector<Right> RightsToEverything(const Call& call);
// For a route that any authenticated caller may use, or that leaves the rights to Invoke.
std::vector<Right> NoRights(const Call& call);
// `get` on the request's own path, as Kubernetes asks for discovery and /metrics.
std::vector<Right> RightToPath(const Call& call);

struct Route {
  std::string_view method = "GET";  // GET takes HEAD too.
  // Such as "/queues/{name}". A last segment "{name...}" stands for all the rest. The first route that matches wins.
  std::string path;
  // An error becomes a refusal: a Kubernetes Status under /apis, and {"error", "code"} elsewhere.
  std::function<Result<ServerResponse>(const Call&)> answer;
  // Under --auth, the caller must have all of these before `answer` is called, and for as long as its reply streams.
  std::function<std::vector<Right>(const Call&)> rights = RightsToEverything;
  // Answers anyone, and even when all workers are busy. So `answer` must not block, nor show anything of the cluster.
  bool is_public = false;
  // Public even to the machine's other users, whom a server without --auth refuses all else.
  bool is_probe = false;

  // For /openapi.json, which has every route.
  std::string_view help;
  std::vector<Parameter> parameters;
  std::string_view content_type = kJsonType;
  std::string_view reply_schema = R"({"type": "string"})";
  std::vector<std::string_view> other_content_types;  // Of replies that it describes only as text.
  std::string_view request_schema;                    // Of a body, if the route takes one.
  std::string_view request_type = kJsonType;
};

ServerResponse MakeResponse(std::string_view content_type, std::string body);
// Sends a short `reply` whole and streams a long one. An error in its first 64 KiB can still be a refusal.
Result<ServerResponse> MakeResponse(std::string_view content_type, Reply reply);

}  // namespace runlens
