#include "base/io/byte_stream.h"

#include <algorithm>
#include <utility>

#include "base/text/quantity.h"

namespace runlens {
namespace {

class MemoryStream : public ByteStream {
 public:
  MemoryStream(std::string bytes, std::size_t piece_bytes, std::unique_ptr<ByteStream> tail)
      : bytes_(std::move(bytes)), piece_bytes_(piece_bytes), tail_(std::move(tail)) {}

  Result<std::string_view> Read() override {
    const std::string_view piece = std::string_view(bytes_).substr(position_, piece_bytes_);
    position_ += piece.size();
    return piece.empty() && tail_ ? tail_->Read() : piece;
  }

 private:
  std::string bytes_;
  std::size_t piece_bytes_;
  std::unique_ptr<ByteStream> tail_;
  std::size_t position_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> StreamOf(std::string bytes, std::size_t piece_bytes) {
  return std::make_unique<MemoryStream>(std::move(bytes), piece_bytes, nullptr);
}

std::unique_ptr<ByteStream> Prepend(std::string head, std::unique_ptr<ByteStream> tail) {
  return std::make_unique<MemoryStream>(std::move(head), std::string::npos, std::move(tail));
}

Result<std::string> ReadAtLeast(ByteStream& stream, std::size_t bytes) {
  std::string text;
  while (text.size() < bytes) {
    const Result<std::string_view> piece = stream.Read();
    RETURN_IF_ERROR(piece);
    if (piece->empty()) break;
    text += *piece;
  }
  return text;
}

Result<std::string> ReadAll(ByteStream& stream, std::size_t max_bytes) {
  Result<std::string> text = ReadAtLeast(stream, std::max(max_bytes, max_bytes + 1));
  if (text && text->size() > max_bytes) {
    return Fail(Code::kInvalid, "larger than the limit of {}B", FormatAmount("memory", static_cast<Amount>(max_bytes)));
  }
  return text;
}

}  // namespace runlens
