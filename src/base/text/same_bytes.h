#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace runlens {

// The caller checks that they are there.
template <typename Word>
Word WordAt(std::string_view text, std::size_t at) {
  Word word = 0;
  std::memcpy(&word, text.data() + at, sizeof(word));
  return word;
}

// `a == b` without a call, which for the short texts of a cluster's objects costs more than the comparing.
[[gnu::always_inline]] inline bool SameBytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  if (size < 4) return size == 0 || (a.front() == b.front() && a[size / 2] == b[size / 2] && a.back() == b.back());
  if (size < 8) {
    return WordAt<std::uint32_t>(a, 0) == WordAt<std::uint32_t>(b, 0) &&
           WordAt<std::uint32_t>(a, size - 4) == WordAt<std::uint32_t>(b, size - 4);
  }
  std::uint64_t differences = WordAt<std::uint64_t>(a, size - 8) ^ WordAt<std::uint64_t>(b, size - 8);
  for (std::size_t at = 0; at + 8 < size; at += 8)
    differences |= WordAt<std::uint64_t>(a, at) ^ WordAt<std::uint64_t>(b, at);
  return differences == 0;
}

}  // namespace runlens
