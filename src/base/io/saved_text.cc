#include "base/io/saved_text.h"

#include <utility>

#include <rapidjson/encodedstream.h>
#include "base/io/gzip.h"
#include "base/io/metered_stream.h"

namespace runlens {
namespace {

// What RapidJSON writes to. Its own buffer adds to a null pointer.
struct ByteSink : std::string {
  using Ch = char;

  void Put(char byte) { push_back(byte); }
};

// A stream of bytes as RapidJSON reads one. Past the end it gives zeros.
struct ByteSource {
  using Ch = char;

  const char* Peek4() {
    piece.copy(first.data(), first.size());
    return first.data();
  }
  char Take() {
    if (piece.empty() && error && missing == 0) error = bytes->Read().map([&](std::string_view next) { piece = next; });
    if (piece.empty()) ++missing;
    return piece.empty() ? '\0' : std::exchange(piece, piece.substr(1)).front();
  }

  std::unique_ptr<ByteStream> bytes;
  std::string_view piece;
  Result<void> error;
  std::size_t missing = 0;
  std::string first = "    ";  // Padded, as an empty file can be just its byte-order mark.
};

// Any Unicode encoding as UTF-8. The library tells which it is.
class Utf8Stream : public ByteStream {
 public:
  Utf8Stream(std::string head, std::unique_ptr<ByteStream> rest)
      : head_(std::move(head)), source_{std::move(rest), head_} {}

  Result<std::string_view> Read() override {
    constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;
    text_.clear();
    if (units_.GetType() == rapidjson::kUTF8) return PassOn();
    while (source_.missing == 0 && text_.size() < kPieceBytes) {
      if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(units_, text_))
        return Fail(Code::kInvalid, "the UTF-16 text has half of a character");
    }
    RETURN_IF_ERROR(source_.error);
    if (source_.missing % 2 != 0) return Fail(Code::kInvalid, "the UTF-16 text ends in the middle of a character");
    return std::string_view(text_);
  }

 private:
  Result<std::string_view> PassOn() {
    return std::exchange(is_past_head_, true) || head_.empty() ? source_.bytes->Read() : std::string_view(head_);
  }

  std::string head_;
  ByteSource source_;
  rapidjson::AutoUTFInputStream<unsigned, ByteSource> units_{source_};
  ByteSink text_;
  bool is_past_head_ = false;
};

// Drops a byte-order mark from the start of any line, since files get joined with cat.
class UnmarkedStream : public ByteStream {
 public:
  explicit UnmarkedStream(std::unique_ptr<ByteStream> text) : text_(std::move(text)) {}

  Result<std::string_view> Read() override {
    for (kept_.clear(); kept_.empty();) {
      Result<std::string_view> piece = text_->Read();
      RETURN_IF_ERROR(piece);
      if (piece->empty()) return kMark.substr(0, std::exchange(matched_, 0));
      if (matched_ == 0 && piece->find(kMark.front()) == std::string_view::npos) {
        starts_line_ = piece->back() == '\n';
        return piece;
      }
      for (const char byte : *piece) Add(byte);
    }
    return kept_;
  }

 private:
  static constexpr std::string_view kMark = "\xef\xbb\xbf";

  void Add(char byte) {
    if (starts_line_ && byte == kMark[matched_]) {
      matched_ = (matched_ + 1) % kMark.size();
      return;
    }
    if (matched_ > 0) kept_ += kMark.substr(0, std::exchange(matched_, 0));
    kept_ += byte;
    starts_line_ = byte == '\n';
  }

  std::unique_ptr<ByteStream> text_;
  std::string kept_;
  std::size_t matched_ = 0;  // The bytes of a possible mark that are held back.
  bool starts_line_ = true;
};

std::unique_ptr<ByteStream> GunzipWithinReason(std::unique_ptr<ByteStream> packed) {
  const auto allowance = std::make_shared<std::size_t>(kFreeUnpackedBytes);
  packed = std::make_unique<MeteredStream>(std::move(packed), [allowance](std::size_t bytes) {
    *allowance += bytes * kMostGrowth;
    return Result<void>();
  });
  return std::make_unique<MeteredStream>(Gunzip(std::move(packed)), [allowance](std::size_t bytes) -> Result<void> {
    if (bytes > *allowance) {
      return Fail(Code::kInvalid, "the gzip data unpacks to more than {} times its size", kMostGrowth);
    }
    *allowance -= bytes;
    return {};
  });
}

constexpr std::size_t kLongestMagic = 4;
constexpr struct {
  std::string_view magic;
  std::string_view name;
} kOtherPackings[] = {
    {"PK\x03\x04", "zip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\xfd\x37zX", "xz"},
    {"BZh9", "bzip2"},     {"\x1f\x8b", "gzip twice"},
};

}  // namespace

Result<std::unique_ptr<ByteStream>> DecodeSavedText(std::unique_ptr<ByteStream> saved) {
  return GunzipIfPacked(std::move(saved)).and_then(DecodeUnpackedText);
}

Result<std::unique_ptr<ByteStream>> GunzipIfPacked(std::unique_ptr<ByteStream> saved) {
  Result<std::string> head = ReadAtLeast(*saved, kLongestMagic);
  RETURN_IF_ERROR(head);
  const bool is_packed = head->starts_with("\x1f\x8b");
  saved = Prepend(*std::move(head), std::move(saved));
  return is_packed ? GunzipWithinReason(std::move(saved)) : std::move(saved);
}

Result<std::unique_ptr<ByteStream>> DecodeUnpackedText(std::unique_ptr<ByteStream> saved) {
  Result<std::string> head = ReadAtLeast(*saved, kLongestMagic);
  RETURN_IF_ERROR(head);
  for (const auto& [magic, name] : kOtherPackings) {
    if (head->starts_with(magic)) return Fail(Code::kInvalid, "it is packed with {}: unpack it first", name);
  }
  return std::make_unique<UnmarkedStream>(std::make_unique<Utf8Stream>(*std::move(head), std::move(saved)));
}

}  // namespace runlens
