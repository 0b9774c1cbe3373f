#include "kinds/name_shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kNameCharacters = "[a-z0-9.-]";
constexpr std::size_t kLongestName = 253;

}  // namespace

NameShape NameShape::Of(std::string_view characters, std::size_t least, std::size_t most) {
  NameShape shape;
  shape.parts_.push_back({{}, characters, least, most});
  return shape;
}

NameShape NameShape::Anything() { return Of(kNameCharacters, 1, kLongestName); }

NameShape NameShape::operator+(const NameShape& end) const {
  NameShape sum = *this;
  sum.parts_.insert(sum.parts_.end(), end.parts_.begin(), end.parts_.end());
  return sum;
}

std::size_t NameShape::longest() const {
  std::size_t length = 0;
  for (const Part& part : parts_) length += part.most;
  return length;
}

std::vector<NameShape> NameShape::Cut(std::size_t length) const {
  if (longest() <= length) return {*this};
  NameShape cut;
  std::size_t room = length;
  for (const Part& part : parts_) {
    const std::size_t kept = std::min(part.least, room);
    if (kept > 0) cut.parts_.push_back({part.text.substr(0, kept), part.characters, kept, kept});
    room -= kept;
    // After a part of uncertain length, no character has a certain place.
    if (part.least != part.most) break;
  }
  if (room > 0) cut.parts_.push_back({{}, kNameCharacters, room, room});
  std::size_t shortest = 0;
  for (const Part& part : parts_) shortest += part.least;
  if (shortest < length) return {*this, std::move(cut)};
  return {std::move(cut)};
}

std::string NameShape::Regex() const {
  std::string regex;
  for (const Part& part : parts_) {
    if (part.characters.empty()) {
      regex += QuoteRegex(part.text);
    } else if (part.most == kLongestName) {
      regex += fmt::format("{}+", part.characters);
    } else if (part.least == part.most) {
      regex += fmt::format("{}{{{}}}", part.characters, part.most);
    } else {
      regex += fmt::format("{}{{{},{}}}", part.characters, part.least, part.most);
    }
  }
  return regex;
}

std::string QuoteRegex(std::string_view text) {
  std::string regex;
  for (const char c : text) {
    if (c == '.') {
      regex += "[.]";
    } else {
      if (Contains(R"(\+*?()|[]{}^$)", std::string_view(&c, 1))) regex += '\\';
      regex += c;
    }
  }
  return regex;
}

}  // namespace runlens
