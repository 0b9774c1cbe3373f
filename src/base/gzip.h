#pragma once

#include <memory>

#include "base/byte_stream.h"

namespace runlens {

enum class Checksum : bool { kVerify, kSkip };

// Unpacks gzip data in bounded pieces. The checksum is a third of the work, and needless behind TLS.
std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed, Checksum checksum = Checksum::kVerify);

}  // namespace runlens
