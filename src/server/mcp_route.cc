#include <optional>
#include <string>
#include <utility>

#include "base/text/strings.h"
#include "mcp/protocol.h"
#include "server/guard.h"
#include "server/refusal.h"
#include "server/routes.h"

namespace runlens {
namespace {

// A header that is repeated is a list, and so equals nothing in the body.
std::optional<std::string> WholeHeader(const Fields& headers, std::string_view wanted) {
  std::optional<std::string> whole;
  for (const auto& [name, value] : headers) {
    if (EqualsIgnoringCase(name, wanted)) whole = whole ? fmt::format("{}, {}", *whole, value) : value;
  }
  return whole;
}

// Streamable HTTP in its simplest form: no session, and each answer is one JSON document.
Result<ServerResponse> PostToMcp(Fleet& fleet, std::size_t max_bytes, const Call& call) {
  RETURN_IF_ERROR(CheckSameOrigin(call.http));
  // A form on another site cannot send this type.
  if (!EqualsIgnoringCase(Trim(Before(FindHeader(call.http.headers, "Content-Type"), ";")), kJsonType)) {
    return MakeRefusal(call.http.path, 415, {Code::kInvalid, "/mcp takes Content-Type: application/json"});
  }
  const auto ask = [&](const Operation& operation, Arguments arguments) {
    return Invoke(operation, fleet, {.caller = call.caller, .arguments = std::move(arguments), .stop = call.http.stop});
  };
  const McpHeaders headers{.version = std::string(FindHeader(call.http.headers, "MCP-Protocol-Version")),
                           .method = WholeHeader(call.http.headers, "Mcp-Method"),
                           .name = WholeHeader(call.http.headers, "Mcp-Name")};
  McpAnswer answer = AnswerMcp(Json::Parse(call.http.body), {ask, max_bytes, headers});
  if (answer.json.empty()) return ServerResponse{.status = 202};
  ServerResponse response = MakeResponse(kJsonType, std::move(answer.json));
  response.status = answer.http_status;
  return response;
}

}  // namespace

std::vector<Route> McpRoutes(Fleet& fleet, const ServerOptions& options) {
  const auto answer = [&fleet, max_bytes = options.mcp_max_bytes](const Call& call) {
    return PostToMcp(fleet, max_bytes, call);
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
