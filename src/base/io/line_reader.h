#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

struct Line {
  std::string_view text;    // Without its newline. Dies at the next call to the reader.
  bool truncated = false;   // Longer than the limit; `text` is its start.
  bool terminated = false;  // False for a last line that has no newline.
};

// Cuts a stream into lines, wherever its pieces happen to end, in bounded memory.
class LineReader {
 public:
  // `stream` must outlive the reader.
  LineReader(ByteStream& stream, std::size_t max_line_bytes) : stream_(&stream), max_line_bytes_(max_line_bytes) {}

  // The next line, or nothing at the end. An error of the stream drops the line that it cut.
  Result<std::optional<Line>> Next();
  // Whether Next can answer without waiting for the stream.
  bool HasBufferedLine() const { return unread_.find('\n') != std::string_view::npos; }

 private:
  ByteStream* stream_;
  std::size_t max_line_bytes_;
  std::string_view unread_;
  std::string spanning_;  // A line that spans pieces.
};

}  // namespace runlens
