#include "base/saved_text.h"

#include <bit>
#include <cstdint>
#include <utility>

#include "base/gzip.h"
#include "base/utf8.h"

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

constexpr std::size_t kLongestMark = 3;

}  // namespace

Result<std::unique_ptr<ByteStream>> DecodeSavedText(std::unique_ptr<ByteStream> saved) {
  Result<std::string> head = ReadAtLeast(*saved, kLongestMark);
  if (head && head->starts_with("\x1f\x8b")) {
    saved = Gunzip(Prepend(*std::move(head), std::move(saved)));
    head = ReadAtLeast(*saved, kLongestMark);
  }
  RETURN_IF_ERROR(head);
  const auto from = [&](std::size_t at) { return Prepend(head->substr(at), std::move(saved)); };
  if (head->starts_with("\xef\xbb\xbf")) return from(3);
  if (head->starts_with("\xff\xfe")) return std::make_unique<Utf16Stream>(from(2), std::endian::little);
  if (head->starts_with("\xfe\xff")) return std::make_unique<Utf16Stream>(from(2), std::endian::big);
  // Without a mark, UTF-16 shows by the zero half of its first ASCII character.
  if (head->size() >= 2 && ((*head)[0] == '\0') != ((*head)[1] == '\0')) {
    return std::make_unique<Utf16Stream>(from(0), (*head)[0] == '\0' ? std::endian::big : std::endian::little);
  }
  return from(0);
}

}  // namespace runlens
