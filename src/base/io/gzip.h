#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"

namespace runlens {

// Checking is a sixth of the work, and adds nothing for bytes that TLS has vouched for.
enum class Checksum : bool { kCheck, kSkip };

// Unpacks gzip data in bounded pieces.
std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed, Checksum checksum = Checksum::kCheck);
// Packs quickly rather than tightly. `bytes` is less than 2 GiB.
std::string Gzip(std::string_view bytes);

}  // namespace runlens
