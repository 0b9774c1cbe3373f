#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

inline constexpr std::size_t kArchiveHeadBytes = 512;

// Whether a file that starts with `head`, of kArchiveHeadBytes or more, is a tar or a zip archive.
bool IsArchive(std::string_view head);

struct ArchiveVisitor {
  // Called for each regular file, with "/" between the parts of its path. It need not read `content` to its end.
  std::function<Result<void>(const std::string& path, ByteStream& content)> on_file;
  // Called with the size of all that is unpacked, whether `on_file` reads it or not. An error ends the reading.
  std::function<Result<void>(std::size_t)> on_bytes;
};

// Reads a tar or a zip archive from its start to its end, and writes nothing to disk. Errors give the cause alone.
Result<void> ReadArchive(ByteStream& bytes, const ArchiveVisitor& visitor);

}  // namespace runlens
