#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "base/json/json.h"
#include "mcp/tools.h"

namespace runlens {

// Puts a question to the sources or to a server, as the one who called the tool.
using Asker = std::function<Result<Reply>(const Operation&, Arguments)>;

struct ToolReply {
  std::string text;  // One JSON object.
  bool is_error = false;
};

// The text has at most `max_bytes`, unless `arguments` name another size. It can ask several times.
ToolReply CallTool(const Tool& tool, const Json& arguments, const Asker& ask, std::size_t max_bytes);

}  // namespace runlens
