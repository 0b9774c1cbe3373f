#include "base/text/utf8.h"

#include <utf8proc.h>

namespace runlens {

Character FirstCharacter(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {text.front(), 1};
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                   static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (length <= 0) return {-1, 1};
  return {code, static_cast<std::size_t>(length)};
}

std::string ValidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    valid += character.code < 0 ? kReplacementCharacter : text.substr(0, character.length);
    text.remove_prefix(character.length);
  }
  return valid;
}

}  // namespace runlens
