#pragma once

#include <memory>

#include "base/io/byte_stream.h"

// For streams that are one part of a longer one: a file in an archive, a log in a dump.
namespace runlens {

// Reads from `stream`, which must outlive the result.
std::unique_ptr<ByteStream> Borrow(ByteStream& stream);
// Reads `stream` to its end, and keeps nothing.
Result<void> SkipRest(ByteStream& stream);

}  // namespace runlens
