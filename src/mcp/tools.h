#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "operations/operation.h"

namespace runlens {

// Of the text of one tool's reply.
inline constexpr std::int64_t kDefaultToolBytes = 8'000;
inline constexpr std::int64_t kFewestToolBytes = 2'000;
inline constexpr std::int64_t kMostToolBytes = 100'000;

// An operation as an agent is offered it.
struct Tool {
  std::string_view name;  // The operation's.
  std::string_view title;
  std::string_view guidance;  // Follows the operation's help: when to pick it, and what to call next.
  // The reply's lists of rows, which are paged in this order.
  std::vector<std::string_view> lists;
  // Fields that an agent can do without, by path: "runs.uid".
  std::vector<std::string_view> dropped;
  std::string_view for_the_rest;  // Another way to what had to be cut from a row.

  const Operation& operation() const { return *FindOperation(name); }
  // Whether the operation pages its one list itself.
  bool has_own_cursor() const;
  // The operation's, without those that stream, and with `max_bytes` and any `cursor` that it lacks.
  std::vector<Parameter> Parameters() const;
};

std::span<const Tool> Tools();
// An element of the reply to tools/list.
void WriteTool(JsonWriter& json, const Tool& tool);
// Checks the `arguments` of a tools/call.
Result<Arguments> ReadToolArguments(const Tool& tool, const Json& arguments);

}  // namespace runlens
