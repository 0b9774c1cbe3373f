#include "logs/position.h"

namespace runlens {
namespace {

// Numbers are varints: seven bits a byte, lowest first.
constexpr std::uint64_t kMoreFollows = 0x80;
constexpr std::uint64_t kLatestTime = 9'000'000'000'000'000'000U;

}  // namespace

PositionWriter& PositionWriter::Add(std::uint64_t number) {
  for (; number >= kMoreFollows; number >>= 7U) bytes_ += static_cast<char>(number | kMoreFollows);
  bytes_ += static_cast<char>(number);
  return *this;
}

PositionWriter& PositionWriter::Add(Time time) {
  return Add(std::min(static_cast<std::uint64_t>(time.time_since_epoch().count()), kLatestTime));
}

PositionWriter& PositionWriter::Add(std::string_view text) {
  Add(text.size()).bytes_ += text;
  return *this;
}

std::uint64_t PositionReader::ReadNumber() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(bytes_.front());
    bytes_.remove_prefix(1);
    number |= (byte & ~kMoreFollows) << shift;
    if (byte < kMoreFollows) return number;
  }
  is_broken_ = true;
  return 0;
}

Time PositionReader::ReadTime() {
  const std::uint64_t nanoseconds = ReadNumber();
  if (nanoseconds <= kLatestTime) return Time(Duration(static_cast<std::int64_t>(nanoseconds)));
  is_broken_ = true;
  return {};
}

std::string PositionReader::ReadText() {
  const std::uint64_t size = ReadNumber();
  if (size > bytes_.size()) is_broken_ = true;
  std::string text(bytes_.substr(0, size));
  bytes_.remove_prefix(text.size());
  return text;
}

Result<void> PositionReader::Finish() const {
  if (is_broken_ || !bytes_.empty()) return BadCursor();
  return {};
}

Failure BadCursor() { return Fail(Code::kInvalid, "cursor is damaged, or is not the next_cursor of a page of logs"); }

}  // namespace runlens
