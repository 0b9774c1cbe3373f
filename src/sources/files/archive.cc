#include "sources/files/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <vector>

#include "base/io/borrowed_stream.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxArchivedPathBytes = 4096;

// libarchive converts names to the thread's locale, and drops those that it cannot hold.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), earlier_(uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(earlier_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t earlier_;
};

// As a stream, it gives the content of the current entry. After an error, all calls give that error.
class ArchiveEntries : public ByteStream {
 public:
  ArchiveEntries(ByteStream& bytes, const ArchiveVisitor& visitor) : bytes_(&bytes), visitor_(&visitor) {
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip_streamable(archive_.get());
    archive_read_set_options(archive_.get(), "tar:read_concatenated_archives");
    if (archive_read_open(archive_.get(), this, nullptr, Supply, nullptr) != ARCHIVE_OK) NoteDamage();
  }

  // Null at the end.
  Result<archive_entry*> Next() {
    RETURN_IF_ERROR(state_);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return NoteDamage();
    if (archive_entry_is_encrypted(entry) != 0) return Fail(Code::kInvalid, "it has a password: unpack it first");
    has_entry_ended_ = false;
    return entry;
  }

  Result<std::string_view> Read() override {
    RETURN_IF_ERROR(state_);
    if (has_entry_ended_) return std::string_view();
    const la_ssize_t size = archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
    if (size < 0) return NoteDamage();
    has_entry_ended_ = size == 0;
    state_ = visitor_->on_bytes(static_cast<std::size_t>(size));
    RETURN_IF_ERROR(state_);
    return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
  }

 private:
  static la_ssize_t Supply(archive* /*archive*/, void* self, const void** data) {
    auto& entries = *static_cast<ArchiveEntries*>(self);
    const Result<std::string_view> piece = entries.bytes_->Read();
    if (!piece) {
      entries.state_ = Failure(piece.error());
      return ARCHIVE_FATAL;
    }
    *data = piece->data();
    return std::ssize(*piece);
  }

  Failure NoteDamage() {
    const char* cause = archive_error_string(archive_.get());
    if (state_) {
      state_ = Fail(Code::kInvalid, "the archive is cut short, damaged or of an unsupported kind: {}",
                    cause == nullptr ? "it ends too early" : CutAtCharacter(Trim(cause), 200));
    }
    return Failure(state_.error());
  }

  ByteStream* bytes_;
  const ArchiveVisitor* visitor_;
  Utf8Locale locale_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10U);
  Result<void> state_;
  bool has_entry_ended_ = true;
};

Result<std::string> PathOfEntry(archive_entry* entry) {
  const char* name = archive_entry_pathname(entry);
  std::string path = name == nullptr ? "" : name;
  if (path.empty() || path.size() > kMaxArchivedPathBytes) {
    return Fail(Code::kInvalid, "the name of a file in it is unreadable, or longer than {} bytes",
                kMaxArchivedPathBytes);
  }
  std::ranges::replace(path, '\\', '/');  // As Windows PowerShell writes them.
  return path;
}

}  // namespace

bool IsArchive(std::string_view head) {
  constexpr std::size_t kTarMagicAt = 257;
  // Text can have "ustar" in that place, but has no zeros.
  const bool is_tar = head.size() >= kArchiveHeadBytes && head.substr(kTarMagicAt).starts_with("ustar") &&
                      head.substr(0, kArchiveHeadBytes).find('\0') != std::string_view::npos;
  return is_tar || head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

Result<void> ReadArchive(ByteStream& bytes, const ArchiveVisitor& visitor) {
  ArchiveEntries entries(bytes, visitor);
  while (true) {
    const Result<archive_entry*> entry = entries.Next();
    RETURN_IF_ERROR(entry);
    if (*entry == nullptr) return {};
    RETURN_IF_ERROR(visitor.on_bytes(kArchiveHeadBytes));
    if (archive_entry_filetype(*entry) == AE_IFREG && archive_entry_hardlink(*entry) == nullptr) {
      const Result<std::string> path = PathOfEntry(*entry);
      RETURN_IF_ERROR(path);
      RETURN_IF_ERROR(visitor.on_file(*path, entries));
    }
    // libarchive would skip the rest too, but unpack it without a limit.
    RETURN_IF_ERROR(SkipRest(entries));
  }
}

}  // namespace runlens
