#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/json/json.h"
#include "mcp/call.h"

// The Model Context Protocol, without a transport. It keeps no state between messages, so any replica can answer any.
namespace runlens {

// What an HTTP request repeats of its body, for proxies to route by.
struct McpHeaders {
  std::string version;                // MCP-Protocol-Version, or empty.
  std::optional<std::string> method;  // Mcp-Method.
  std::optional<std::string> name;    // Mcp-Name, as it was sent.
};

struct McpContext {
  Asker ask;
  std::size_t max_bytes = kDefaultToolBytes;
  std::optional<McpHeaders> headers;  // Over HTTP.
};

struct McpAnswer {
  std::string json;  // On one line. Empty when no answer is due.
  int http_status = 200;
};

// Answers one JSON-RPC message or batch, as Json::Parse gave it. Blocks only for tools/call.
McpAnswer AnswerMcp(const Result<Json>& message, const McpContext& context);

}  // namespace runlens
