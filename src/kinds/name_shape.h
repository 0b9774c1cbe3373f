#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace runlens {

// A name of which parts are not known, such as "train-" and five random characters. Unlike a regular expression, it
// can be cut to a length, as controllers cut names.
class NameShape {
 public:
  NameShape(std::string_view text) : parts_{{std::string(text), {}, text.size(), text.size()}} {}
  NameShape(const char* text) : NameShape(std::string_view(text)) {}

  // From `least` to `most` characters of the RE2 class `characters`, which must be a constant.
  static NameShape Of(std::string_view characters, std::size_t least, std::size_t most);
  // One or more of any characters that a name can have.
  static NameShape Anything();

  NameShape operator+(const NameShape& end) const;

  std::size_t longest() const;
  // Shapes that between them cover the first `length` characters of all these names.
  std::vector<NameShape> Cut(std::size_t length) const;
  // RE2, without a capturing group.
  std::string Regex() const;

 private:
  struct Part {
    std::string text;
    std::string_view characters;  // Empty if it is `text`.
    std::size_t least = 0;
    std::size_t most = 0;
  };

  NameShape() = default;

  std::vector<Part> parts_;
};

// A regular expression that matches `text` and nothing else.
std::string QuoteRegex(std::string_view text);

}  // namespace runlens
