#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"

// What is saved beside the objects of a recording: logs, GPU series and OpenRL's records.
namespace runlens {

// Opens one by its path in a snapshot folder, or fails with kNotFound. Thread-safe.
using Attachments = std::function<Result<std::unique_ptr<ByteStream>>(const std::string& path)>;
// Opens one file from its start, as often as it is called. Thread-safe.
using FileOpener = std::function<Result<std::unique_ptr<ByteStream>>()>;

inline Failure NoSuchAttachment() { return Fail(Code::kNotFound, "no such file"); }

Attachments AttachmentsInFolder(std::string folder);
// For each path, the last of `all` that has it.
Attachments MergeAttachments(std::vector<Attachments> all);

// Keeps files in memory, compressed, because a pipe or an archive can be read only once.
class FileKeeper {
 public:
  // Reads `file` to its end. Fails past the limit of one file, or of all that were kept.
  Result<FileOpener> Keep(ByteStream& file);

 private:
  std::size_t bytes_ = 0;
  std::size_t compressed_bytes_ = 0;
};

}  // namespace runlens
