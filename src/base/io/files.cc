#include "base/io/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "base/io/saved_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

class FileStream : public ByteStream {
 public:
  explicit FileStream(int descriptor) : descriptor_(descriptor), buffer_(std::size_t{64} << 10U) {}
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream() override { close(descriptor_); }

  Result<std::string_view> Read() override {
    while (true) {
      const ssize_t size = read(descriptor_, buffer_.data(), buffer_.size());
      if (size >= 0) return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
      if (errno != EINTR) return SystemFailure();
    }
  }

 private:
  int descriptor_;
  std::vector<char> buffer_;
};

Failure FailureOf(const std::error_code& error) { return Fail(Code::kInvalid, "{}", ToLower(error.message())); }

}  // namespace

Failure SystemFailure() { return FailureOf(std::error_code(errno, std::generic_category())); }

Result<std::unique_ptr<ByteStream>> OpenFile(const std::string& path) {
  const int descriptor =
      path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemFailure();
  return std::make_unique<FileStream>(descriptor);
}

Result<std::string> ReadFile(const std::string& path, std::size_t max_bytes) {
  const auto stream = OpenFile(path);
  RETURN_IF_ERROR(stream);
  return ReadAll(**stream, max_bytes);
}

Result<std::unique_ptr<ByteStream>> OpenTextFile(const std::string& path) {
  auto stream = OpenFile(path);
  RETURN_IF_ERROR(stream);
  return DecodeSavedText(*std::move(stream));
}

Result<std::string> ReadTextFile(const std::string& path, std::size_t max_bytes) {
  const auto stream = OpenTextFile(path);
  RETURN_IF_ERROR(stream);
  return ReadAll(**stream, max_bytes);
}

Result<std::unique_ptr<FileWriter>> FileWriter::Create(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) return FailureOf(error);
  std::string draft_path = fmt::format("{}.{:08x}.partial", path, std::random_device()());
  const int descriptor = open(draft_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemFailure();
  return std::make_unique<FileWriter>(path, std::move(draft_path), descriptor);
}

FileWriter::FileWriter(std::string path, std::string draft_path, int descriptor)
    : path_(std::move(path)), draft_path_(std::move(draft_path)), descriptor_(descriptor) {}

FileWriter::~FileWriter() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_path_.empty()) unlink(draft_path_.c_str());
}

Result<void> FileWriter::Write(std::string_view bytes) const { return WriteAll(descriptor_, bytes); }

Result<void> FileWriter::Commit() {
  if (close(std::exchange(descriptor_, -1)) != 0 || std::rename(draft_path_.c_str(), path_.c_str()) != 0) {
    return SystemFailure();
  }
  draft_path_.clear();
  return {};
}

Result<void> WriteFile(const std::string& path, std::string_view bytes) {
  const auto writer = FileWriter::Create(path);
  RETURN_IF_ERROR(writer);
  RETURN_IF_ERROR((*writer)->Write(bytes));
  return (*writer)->Commit();
}

Result<void> WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(descriptor, bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return SystemFailure();
    if (size > 0) bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

}  // namespace runlens
