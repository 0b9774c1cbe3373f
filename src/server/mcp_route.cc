#include <utility>

#include "base/strings.h"
#include "mcp/protocol.h"
#include "server/guard.h"
#include "server/refusal.h"
#include "server/routes.h"

namespace runlens {
namespace {

// Streamable HTTP in its simplest form: no session, and each answer is one JSON document.
Result<ServerResponse> PostToMcp(Services& services, std::size_t max_bytes, const Call& call) {
  RETURN_IF_ERROR(CheckSameOrigin(call.http));
  // A form on another site cannot send this type.
  if (!EqualsIgnoringCase(Trim(Before(FindHeader(call.http.headers, "Content-Type"), ";")), kJsonType)) {
    return MakeRefusal(call.http.path, 415, {Code::kInvalid, "/mcp takes Content-Type: application/json"});
  }
  const auto ask = [&](const Operation& operation, Arguments arguments) {
    return Invoke(operation, services,
                  {.caller = call.caller, .arguments = std::move(arguments), .stop = call.http.stop});
  };
  McpAnswer answer =
      AnswerMcp(Json::Parse(call.http.body), {ask, max_bytes, FindHeader(call.http.headers, "MCP-Protocol-Version")});
  if (answer.json.empty()) return ServerResponse{.status = 202};
  ServerResponse response = MakeResponse(kJsonType, std::move(answer.json));
  if (answer.is_malformed) response.status = 400;
  return response;
}

}  // namespace

std::vector<Route> McpRoutes(Services& services, const ServerOptions& options) {
  const auto answer = [&services, max_bytes = options.mcp_max_bytes](const Call& call) {
    return PostToMcp(services, max_bytes, call);
  };
  return {{.method = "POST",
           .path = "/mcp",
           .answer = answer,
           .rights = NoRights,
           .help = "The Model Context Protocol over streamable HTTP. The body is a JSON-RPC message.",
           .reply_schema = R"({"type": ["object", "array"], "required": ["jsonrpc", "id"]})",
           .request_schema = R"({"type": ["object", "array"], "required": ["jsonrpc"]})"}};
}

}  // namespace runlens
