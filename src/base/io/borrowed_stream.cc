#include "base/io/borrowed_stream.h"

#include <string_view>

namespace runlens {
namespace {

class BorrowedStream : public ByteStream {
 public:
  explicit BorrowedStream(ByteStream& stream) : stream_(&stream) {}
  Result<std::string_view> Read() override { return stream_->Read(); }

 private:
  ByteStream* stream_;
};

}  // namespace

std::unique_ptr<ByteStream> Borrow(ByteStream& stream) { return std::make_unique<BorrowedStream>(stream); }

Result<void> SkipRest(ByteStream& stream) {
  while (true) {
    const Result<std::string_view> piece = stream.Read();
    RETURN_IF_ERROR(piece);
    if (piece->empty()) return {};
  }
}

}  // namespace runlens
