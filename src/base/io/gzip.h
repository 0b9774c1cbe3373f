#pragma once

#include <memory>

#include "base/io/byte_stream.h"

namespace runlens {

// Unpacks gzip data in bounded pieces.
std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed);

}  // namespace runlens
