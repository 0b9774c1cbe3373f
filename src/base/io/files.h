#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/result.h"

// Errors here give the cause alone ("no such file or directory"): the caller knows what the file was for.
namespace runlens {

inline constexpr std::size_t kSmallFileBytes = std::size_t{64} << 20U;

// The bytes of a file, or of standard input for "-".
Result<std::unique_ptr<ByteStream>> OpenFile(const std::string& path);
Result<std::string> ReadFile(const std::string& path, std::size_t max_bytes = kSmallFileBytes);

// A text file as people save it: unpacks gzip, converts UTF-16 and drops a byte-order mark.
Result<std::unique_ptr<ByteStream>> OpenTextFile(const std::string& path);
Result<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes = kSmallFileBytes);

// Writes a file that takes the place of `path` only once it is whole. Without Commit, nothing is left behind.
class FileWriter {
 public:
  // Makes missing folders.
  static Result<std::unique_ptr<FileWriter>> Create(const std::string& path);
  FileWriter(std::string path, std::string draft_path, int descriptor);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  Result<void> Write(std::string_view bytes) const;
  Result<void> Commit();

 private:
  std::string path_;
  std::string draft_path_;
  int descriptor_;
};

Result<void> WriteFile(const std::string& path, std::string_view bytes);
// Writes all of `bytes` to an open file descriptor.
Result<void> WriteAll(int descriptor, std::string_view bytes);

// The current `errno` as an error: "permission denied".
Failure SystemFailure();

}  // namespace runlens
