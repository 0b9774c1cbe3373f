#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Debian's Abseil has a string_view of its own, which std::string_view does not convert to; hence these few.
namespace runlens {

inline bool Contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool ContainsIgnoringCase(std::string_view text, std::string_view part);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);
std::string ToLower(std::string_view text);
std::string_view Trim(std::string_view text);

// The views point into `text`. Empty parts are kept, but an empty text has no parts.
std::vector<std::string_view> Split(std::string_view text, char separator);
// What stands before, or after, the first `separator`. Without one: all of `text`, or nothing.
std::string_view Before(std::string_view text, std::string_view separator);
std::string_view After(std::string_view text, std::string_view separator);

template <typename Range>
std::string Join(const Range& parts, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& part : parts) {
    joined.append(before).append(part);
    before = separator;
  }
  return joined;
}

// A whole decimal number and nothing else.
std::optional<std::int64_t> ParseInteger(std::string_view text);

std::string EncodeBase64(std::string_view bytes);
// The URL-safe alphabet, without padding.
std::string EncodeBase64Url(std::string_view bytes);
// Accepts either alphabet, with or without padding.
std::optional<std::string> DecodeBase64(std::string_view text);

// The value of an environment variable; empty when it is not set.
std::string Environment(const char* name);

}  // namespace runlens
