#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

// Bytes that arrive in pieces: a file, a response body. Not thread-safe.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Waits for the next piece, which lives until the next call. An empty piece is the clean end, and
  // is repeated. A stream that was cut short gives an error instead.
  virtual Result<std::string_view> Read() = 0;
};

// A stream of `bytes`, in pieces of at most `piece_bytes`.
std::unique_ptr<ByteStream> StreamOf(std::string bytes, std::size_t piece_bytes = std::size_t{64} << 10U);
// `head`, then the rest of `tail`: puts back what was read to recognize a format.
std::unique_ptr<ByteStream> Prepend(std::string head, std::unique_ptr<ByteStream> tail);

// The rest of `stream`. More than `max_bytes` is an error.
Result<std::string> ReadAll(ByteStream& stream, std::size_t max_bytes);
// At least `bytes` from `stream`, or all that it has.
Result<std::string> ReadAtLeast(ByteStream& stream, std::size_t bytes);

}  // namespace runlens
