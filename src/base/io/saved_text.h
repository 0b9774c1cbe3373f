#pragma once

#include <memory>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

// Turns text as people save it into plain UTF-8: unpacks gzip, converts UTF-16 (which PowerShell writes),
// and drops byte-order marks. Refuses gzip data that grows beyond reason, and other packings.
Result<std::unique_ptr<ByteStream>> DecodeSavedText(std::unique_ptr<ByteStream> saved);

}  // namespace runlens
