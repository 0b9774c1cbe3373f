#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "activity/vocabulary.h"

namespace runlens {

// A word or a number in a line of a log. "global_step" and "globalStep" are two words each.
struct Token {
  enum class Type : std::uint8_t {
    kWord,
    kInteger,      // "41,200", and also "120/5000" and "120 of 5000".
    kDecimal,      // "0.68"
    kOtherNumber,  // Part of a time, a date, a size, an address or a name.
  };

  Type type = Type::kWord;
  std::string word;  // In lower case.
  Senses senses;
  double value = 0;
  std::optional<std::int64_t> total;
  bool opens = false;  // It starts the line, or follows "[" or ",".

  bool is_word() const { return type == Type::kWord; }
};

std::vector<Token> Tokenize(std::string_view text);

}  // namespace runlens
