#pragma once

#include <cstddef>
#include <memory>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

// Packed data may grow to kFreeUnpackedBytes, plus kMostGrowth times its size. Lists of near-identical pods shrink
// about 100 times. Only a short run, repeated, shrinks much more.
inline constexpr std::size_t kFreeUnpackedBytes = std::size_t{64} << 20U;
inline constexpr std::size_t kMostGrowth = 300;

// Turns text as people save it into plain UTF-8: unpacks gzip, converts UTF-16 (which PowerShell writes),
// and drops byte-order marks. Refuses gzip data that grows beyond reason, and other packings.
Result<std::unique_ptr<ByteStream>> DecodeSavedText(std::unique_ptr<ByteStream> saved);

// Its two steps, for a caller that looks at the bytes in between.
Result<std::unique_ptr<ByteStream>> GunzipIfPacked(std::unique_ptr<ByteStream> saved);
Result<std::unique_ptr<ByteStream>> DecodeUnpackedText(std::unique_ptr<ByteStream> saved);

}  // namespace runlens
