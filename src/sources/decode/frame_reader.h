#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

// What the API server puts before each protobuf object or list.
inline constexpr std::string_view kProtobufMagic{"k8s\0", 4};

// Takes counted bytes from a stream, copying only those that span its pieces.
class FrameReader {
 public:
  // `stream` must outlive the reader.
  explicit FrameReader(ByteStream& stream) : stream_(&stream) {}

  Result<bool> AtEnd();
  // The view dies at the next call. More than one item may hold is an error, as is a stream that ends first.
  Result<std::string_view> Take(std::uint64_t size);
  Result<std::uint64_t> TakeVarint();

  std::uint64_t position() const { return received_ - unread_.size(); }
  // What can be taken without waiting.
  std::string_view buffered() const { return unread_; }

 private:
  ByteStream* stream_;
  std::string_view unread_;
  std::uint64_t received_ = 0;
  std::string spanning_;
};

}  // namespace runlens
