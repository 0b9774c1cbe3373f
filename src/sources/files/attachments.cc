#include "sources/files/attachments.h"

#include <filesystem>
#include <utility>

#include "base/io/files.h"
#include "base/io/gzip.h"

namespace runlens {

Attachments AttachmentsInFolder(std::string folder) {
  return [root = std::filesystem::path(std::move(folder))](const std::string& path) {
    std::error_code error;
    return std::filesystem::exists(root / path, error) || error ? OpenFile(root / path) : NoSuchAttachment();
  };
}

Attachments MergeAttachments(std::vector<Attachments> all) {
  return [all = std::move(all)](const std::string& path) -> Result<std::unique_ptr<ByteStream>> {
    for (std::size_t i = all.size(); i-- > 0;) {
      Result<std::unique_ptr<ByteStream>> file = all[i](path);
      if (file || file.error().code != Code::kNotFound) return file;
    }
    return NoSuchAttachment();
  };
}

Result<FileOpener> FileKeeper::Keep(ByteStream& file) {
  constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
  constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;
  constexpr std::size_t kMaxBytes = std::size_t{16} << 30U;
  constexpr std::size_t kMaxCompressedBytes = std::size_t{512} << 20U;
  const auto compressed = std::make_shared<std::string>();
  for (const std::size_t bytes_before = bytes_;;) {
    const Result<std::string> block = ReadAtLeast(file, kBlockBytes);
    RETURN_IF_ERROR(block);
    const std::string member = Gzip(*block);
    *compressed += member;
    bytes_ += block->size();
    compressed_bytes_ += member.size();
    if (bytes_ - bytes_before > kMaxFileBytes) return Fail(Code::kInvalid, "it is larger than the limit of 256 MiB");
    if (bytes_ > kMaxBytes || compressed_bytes_ > kMaxCompressedBytes) {
      return Fail(Code::kInvalid,
                  "the logs are larger than the limit of 16 GiB, or of 512 MiB when compressed; "
                  "logs in an unpacked folder have no limit");
    }
    if (block->size() < kBlockBytes) break;
  }
  compressed->shrink_to_fit();
  return FileOpener([compressed] { return Gunzip(StreamOf(*compressed)); });
}

}  // namespace runlens
