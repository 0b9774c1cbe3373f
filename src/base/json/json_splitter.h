#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/io/byte_stream.h"
#include "base/result.h"

namespace runlens {

// The views die at the next call to the splitter.
struct JsonPart {
  enum class Type : std::uint8_t {
    kElement,  // One element of the chosen array.
    kMember,   // Any other member of the document, and the chosen one if it is no array.
    kEnd,      // The document is over. Another one can follow.
  };

  Type type = Type::kEnd;
  std::string_view key;   // Of a member, as written: escapes are not resolved.
  std::string_view json;  // Its brackets balance, but it is not checked further.
};

// Cuts JSON documents such as {"kind":"List","items":[...]} into parts as their bytes arrive, holding one
// part at a time. A document that is an array gives its elements.
class JsonSplitter {
 public:
  static constexpr std::size_t kMaxPartBytes = std::size_t{64} << 20U;

  // `stream` must outlive the splitter.
  JsonSplitter(ByteStream& stream, std::string array_key, std::size_t max_part_bytes = kMaxPartBytes)
      : stream_(&stream), array_key_(std::move(array_key)), max_part_bytes_(max_part_bytes) {}

  // The next part, or nothing when the stream ends between documents. Do not go on after an error.
  Result<std::optional<JsonPart>> Next();
  // Whether the current document, or the one that just ended, has had the chosen array, even an empty one.
  bool saw_array() const { return saw_array_; }
  // After an error: what it had read of the value that it could not finish.
  std::string_view unfinished() const { return spanning_; }

  // Between documents: the first character of what follows, or zero at the end.
  Result<char> Peek();
  // Between documents: passes over the rest of the line, and returns its start.
  Result<std::string> SkipLine();

 private:
  enum class Place : std::uint8_t { kOutside, kInObject, kInArray, kInBareArray };

  Result<bool> Refill();
  Result<char> PeekInside();
  Result<void> Expect(char wanted);
  Result<bool> HasAnother(char closer);
  Result<std::string_view> ReadValue();
  Result<void> OpenDocument();
  Result<std::optional<JsonPart>> NextInObject();
  Result<std::optional<JsonPart>> NextInArray();
  void Enter(Place place);
  Failure Unexpected(std::string_view wanted) const;

  ByteStream* stream_;
  std::string array_key_;
  std::size_t max_part_bytes_;
  std::string_view unread_;
  std::size_t received_ = 0;
  std::string spanning_;  // A value that spans pieces.
  std::string key_;
  Place place_ = Place::kOutside;
  bool at_first_ = true;
  bool saw_array_ = false;
};

}  // namespace runlens
