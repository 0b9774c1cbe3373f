#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "mcp/tools.h"

namespace runlens {

// One reply of an operation, laid out for an agent. The rows of the tool's lists count as one sequence.
class ToolPage {
 public:
  // Begins after the row that `cursor` names, which must be empty or from CursorAfter.
  static Result<ToolPage> Of(const Tool& tool, const Json& reply, std::string_view cursor, std::size_t max_bytes);

  // Rows from the page's start on. At least as many as can fit.
  std::size_t size() const { return rows_.size(); }
  // How many of them fit. If the operation pages itself, this leaves room for its cursor.
  std::size_t RowsThatFit() const;
  // The text with the first `count` rows. What is still too long is cut, and `left_out` says so.
  Result<std::string> Text(std::size_t count) const;

 private:
  struct Row {
    std::string_view list;
    std::size_t index = 0;
    Json value;
  };

  ToolPage(const Tool& tool, const Json& reply, std::size_t max_bytes)
      : tool_(&tool), reply_(&reply), max_bytes_(max_bytes) {}

  Result<void> TakeRows(std::string_view cursor);
  void TakeHead();
  bool HasRowsAfter(std::size_t count) const { return count < rows_.size() || has_more_; }
  std::string CursorAfter(std::size_t count) const;
  // Adds to `notes` what the result lacks.
  Json Document(std::size_t count, std::vector<std::string>& notes) const;
  std::string Finish(const Json& document, std::vector<std::string> notes, std::span<const std::string> cuts) const;

  const Tool* tool_;
  const Json* reply_;  // Outlives the page.
  std::size_t max_bytes_;
  Json head_;
  std::vector<std::string> head_cuts_;
  std::vector<Row> rows_;
  bool earlier_changed_ = false;  // Rows before those, since the cursor was made.
  bool has_more_ = false;         // Rows after those.
};

}  // namespace runlens
