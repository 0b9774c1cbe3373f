#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json.h"
#include "mcp/call.h"

// The Model Context Protocol, without a transport. It keeps no state between messages, so any replica can answer any.
namespace runlens {

struct McpContext {
  Asker ask;
  std::size_t max_bytes = kDefaultToolBytes;
  std::string_view header_version;  // Over HTTP, the MCP-Protocol-Version.
};

struct McpAnswer {
  std::string json;           // On one line. Empty when no answer is due.
  bool is_malformed = false;  // The message, as opposed to what it asks for.
};

// Answers one JSON-RPC message or batch, as Json::Parse gave it. Blocks only for tools/call.
McpAnswer AnswerMcp(const Result<Json>& message, const McpContext& context);

}  // namespace runlens
