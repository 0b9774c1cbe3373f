#include "base/io/line_reader.h"

namespace runlens {

Result<std::optional<Line>> LineReader::Next() {
  spanning_.clear();
  std::size_t length = 0;
  while (true) {
    const std::size_t end = unread_.find('\n');
    const std::string_view part = unread_.substr(0, end);
    const bool terminated = end != std::string_view::npos;
    unread_.remove_prefix(part.size() + (terminated ? 1 : 0));
    if (terminated && length == 0) return Line{part.substr(0, max_line_bytes_), part.size() > max_line_bytes_, true};
    length += part.size();
    spanning_ += part.substr(0, max_line_bytes_ - spanning_.size());
    if (!terminated) {
      const Result<std::string_view> piece = stream_->Read();
      RETURN_IF_ERROR(piece);
      unread_ = *piece;
      if (!unread_.empty()) continue;
      if (length == 0) return std::nullopt;
    }
    return Line{spanning_, length > max_line_bytes_, terminated};
  }
}

}  // namespace runlens
