#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"

namespace runlens {

// Unpacks gzip data in bounded pieces.
std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed);
// Packs quickly rather than tightly. `bytes` is less than 2 GiB.
std::string Gzip(std::string_view bytes);

}  // namespace runlens
