#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace re2 {
class RE2;
}

namespace runlens {

// "LABEL=REGEX": the label is present, and the regex matches at the start of its value, as Python's re.match does.
class LabelRule {
 public:
  // Splits at the first "=". The error says what is wrong, but does not repeat `text`.
  static Result<LabelRule> Parse(std::string_view text);

  const std::string& text() const { return text_; }
  std::string_view label() const { return std::string_view(text_).substr(0, label_length_); }
  bool Accepts(std::string_view value) const;

 private:
  std::string text_;
  std::size_t label_length_ = 0;
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace runlens
