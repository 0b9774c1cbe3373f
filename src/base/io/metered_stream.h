#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "base/io/byte_stream.h"

namespace runlens {

// Tells `on_bytes` the size of each piece of a stream, and fails if that does: for limits on input that may not end.
class MeteredStream : public ByteStream {
 public:
  MeteredStream(std::unique_ptr<ByteStream> stream, std::function<Result<void>(std::size_t)> on_bytes)
      : stream_(std::move(stream)), on_bytes_(std::move(on_bytes)) {}

  Result<std::string_view> Read() override {
    Result<std::string_view> piece = stream_->Read();
    if (piece) RETURN_IF_ERROR(on_bytes_(piece->size()));
    return piece;
  }

 private:
  std::unique_ptr<ByteStream> stream_;
  std::function<Result<void>(std::size_t)> on_bytes_;
};

}  // namespace runlens
