#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

// "<namespace>/<pod>/<container>"
std::string DumpedLogName(std::string_view ns, std::string_view pod, std::string_view container);

// Cuts the output of `kubectl cluster-info dump` into parts: text with objects, and the log of each container, which
// kubectl puts between a START and an END line. As a stream, it gives the current part. The first part is always
// one of objects, and other text than a dump has only that.
//
// kubectl escapes nothing, so a log can hold objects, and START and END lines too. Only the log's own END line can
// end it, and only if the next log or namespace follows, or if that line does not come again.
class DumpText : public ByteStream {
 public:
  enum class Part : std::uint8_t { kObjects, kLog, kEnd };

  explicit DumpText(std::unique_ptr<ByteStream> text) : text_(std::move(text)) {}

  Result<std::string_view> Read() override;
  // Skips what is left of the current part.
  Result<Part> NextPart();

  // The logs that should come now, in kubectl's order: those of the pods that were listed last.
  void Expect(const std::vector<std::string>& log_names);
  // Of the current log, or the last one.
  const std::string& log_name() const { return log_name_; }
  // After kEnd: whether the text ended inside a log, or before the last one that was expected.
  bool is_cut_short() const { return !end_line_.empty() || expected_.contains(last_expected_); }

 private:
  // At most `bytes` of what is unread, and fewer only at the end of the text.
  Result<std::string_view> Peek(std::size_t bytes);
  std::string_view Take(std::size_t bytes);
  Result<void> TakeMarkerLine();
  Result<bool> IsAtStartOfLog();
  Result<bool> IsAtEndOfLog();

  std::unique_ptr<ByteStream> text_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool has_text_ended_ = false;
  bool has_part_ended_ = false;
  bool starts_line_ = true;
  std::string log_name_;
  std::string end_line_;  // Empty outside a log.
  std::set<std::string> expected_;
  std::string last_expected_;
  std::size_t bytes_searched_in_vain_ = 0;
};

}  // namespace runlens
