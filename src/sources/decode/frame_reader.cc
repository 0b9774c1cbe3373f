#include "sources/decode/frame_reader.h"

#include "schema/schema.h"

namespace runlens {

Result<bool> FrameReader::AtEnd() {
  if (!unread_.empty()) return false;
  const Result<std::string_view> piece = stream_->Read();
  RETURN_IF_ERROR(piece);
  unread_ = *piece;
  received_ += unread_.size();
  return unread_.empty();
}

Result<std::string_view> FrameReader::Take(std::uint64_t size) {
  if (size > kMaxItemBytes) {
    return Fail(Code::kInvalid, "one object is larger than the limit of {} MiB", kMaxItemBytes >> 20U);
  }
  for (spanning_.clear();;) {
    const std::string_view part = unread_.substr(0, size - spanning_.size());
    unread_.remove_prefix(part.size());
    if (part.size() == size) return part;
    spanning_ += part;
    if (spanning_.size() == size) return spanning_;
    const Result<bool> at_end = AtEnd();
    RETURN_IF_ERROR(at_end);
    if (*at_end) return Fail(Code::kInvalid, "the protobuf data is cut short");
  }
}

Result<std::uint64_t> FrameReader::TakeVarint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const Result<std::string_view> taken = Take(1);
    RETURN_IF_ERROR(taken);
    const std::uint64_t byte = static_cast<unsigned char>(taken->front());
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80U) return value;
  }
  return Fail(Code::kInvalid, "the protobuf data is damaged");
}

}  // namespace runlens
