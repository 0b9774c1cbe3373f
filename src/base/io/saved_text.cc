#include "base/io/saved_text.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "base/io/gzip.h"
#include "base/io/metered_stream.h"
#include "base/text/utf8.h"

namespace runlens {
namespace {

class Utf16Stream : public ByteStream {
 public:
  Utf16Stream(std::unique_ptr<ByteStream> units, std::endian order) : units_(std::move(units)), order_(order) {}

  Result<std::string_view> Read() override {
    for (converted_.clear(); converted_.empty();) {
      Result<std::string_view> piece = units_->Read();
      if (!piece || (piece->empty() && pending_.empty())) return piece;
      if (piece->empty()) return Fail(Code::kInvalid, "the UTF-16 text ends in the middle of a character");
      pending_ += *piece;
      pending_.erase(0, ConvertPending());
    }
    return converted_;
  }

 private:
  std::int32_t UnitAt(std::size_t at) const {
    const int first = static_cast<unsigned char>(pending_[at]);
    const int second = static_cast<unsigned char>(pending_[at + 1]);
    return order_ == std::endian::little ? first + (second * 256) : (first * 256) + second;
  }

  // Returns how many bytes it used.
  std::size_t ConvertPending() {
    std::size_t at = 0;
    for (; at + 2 <= pending_.size(); at += 2) {
      std::int32_t code = UnitAt(at);
      if (code >= 0xd800 && code < 0xdc00) {
        if (at + 4 > pending_.size()) break;
        if (const std::int32_t low = UnitAt(at + 2); low >= 0xdc00 && low < 0xe000) {
          code = 0x10000 + ((code - 0xd800) * 1024) + (low - 0xdc00);
          at += 2;
        }
      }
      AppendCharacter(converted_, code);
    }
    return at;
  }

  std::unique_ptr<ByteStream> units_;
  std::endian order_;
  std::string pending_;
  std::string converted_;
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

// Lists of near-identical pods shrink about 100 times. Only a short run, repeated, shrinks much more.
std::unique_ptr<ByteStream> GunzipWithinReason(std::unique_ptr<ByteStream> packed) {
  static constexpr std::size_t kMostGrowth = 300;
  const auto allowance = std::make_shared<std::size_t>(std::size_t{64} << 20U);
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
  Result<std::string> head = ReadAtLeast(*saved, kLongestMagic);
  if (head && head->starts_with("\x1f\x8b")) {
    saved = GunzipWithinReason(Prepend(*std::move(head), std::move(saved)));
    head = ReadAtLeast(*saved, kLongestMagic);
  }
  RETURN_IF_ERROR(head);
  for (const auto& [magic, name] : kOtherPackings) {
    if (head->starts_with(magic)) return Fail(Code::kInvalid, "it is packed with {}: unpack it first", name);
  }
  // Without a mark, UTF-16 shows by the zero half of its first ASCII character.
  const bool has_zero_half = head->size() >= 2 && ((*head)[0] == '\0') != ((*head)[1] == '\0');
  const bool is_utf16 = has_zero_half || head->starts_with("\xff\xfe") || head->starts_with("\xfe\xff");
  const bool is_big_endian = has_zero_half ? head->front() == '\0' : head->starts_with('\xfe');
  saved = Prepend(*std::move(head), std::move(saved));
  if (is_utf16) {
    saved = std::make_unique<Utf16Stream>(std::move(saved), is_big_endian ? std::endian::big : std::endian::little);
  }
  return std::make_unique<UnmarkedStream>(std::move(saved));
}

}  // namespace runlens
