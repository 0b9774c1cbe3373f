#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace runlens {

inline constexpr std::string_view kReplacementCharacter = "\xef\xbf\xbd";

struct Character {
  std::int32_t code;   // Negative for a byte that is not valid UTF-8.
  std::size_t length;  // At least 1.
};

// `text` must not be empty.
Character FirstCharacter(std::string_view text);
// Replaces each byte that is not valid UTF-8 with U+FFFD.
std::string ValidUtf8(std::string_view text);

}  // namespace runlens
