#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runlens {

// "1 pod", "3 pods". For nouns that take a plain "s".
std::string Count(std::int64_t count, std::string_view noun);
// "1st", "2nd", "11th".
std::string Ordinal(std::int64_t number);
// "a", "a and b", "a, b and c"; past `most`, "a, b and 7 more".
std::string ListInWords(const std::vector<std::string>& items, std::size_t most = 4);

// Those of `names` that `typed` could be a slip for, nearest first and at most `most`.
std::vector<std::string> NearNames(std::string_view typed, const std::vector<std::string_view>& names,
                                   std::size_t most = 3);
// "; did you mean a or b?" of those, or nothing.
std::string DidYouMean(std::string_view typed, const std::vector<std::string_view>& names, std::size_t most = 1);

}  // namespace runlens
