#include "activity/tokens.h"
#include <utility>
#include "base/text/strings.h"

namespace runlens {

namespace {

constexpr std::size_t kMostDigits = 12;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsLetter(char c) { return IsLower(c) || (c >= 'A' && c <= 'Z'); }

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : text_(text) {}

  std::vector<Token> Run() && {
    for (bool opens = true; at_ < text_.size();) {
      const char c = Peek();
      if (!IsLetter(c) && !IsDigit(c)) {
        opens = c == '[' || c == ',' || (opens && c == ' ');
        ++at_;
        continue;
      }
      tokens_.push_back(IsDigit(c) ? TakeNumber() : TakeWord());
      tokens_.back().opens = std::exchange(opens, false);
    }
    return std::move(tokens_);
  }

 private:
  char Peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  Token TakeWord() {
    const std::size_t start = at_++;
    // "globalStep" and "OSError", but not "GPUs".
    const auto starts_word = [&] {
      return !IsLower(Peek()) && (IsLower(text_[at_ - 1]) || (IsLower(Peek(1)) && IsLower(Peek(2))));
    };
    while (IsLetter(Peek()) && !starts_word()) ++at_;
    Token token{.word = ToLower(text_.substr(start, at_ - start))};
    // A logger's name for a source file says nothing about the line.
    if (!text_.substr(at_).starts_with(".py")) token.senses = Senses::Of(token.word);
    return token;
  }

  // Nothing if it is too long to be a count.
  std::optional<std::int64_t> TakeDigits() {
    std::int64_t value = 0;
    std::size_t digits = 0;
    const auto is_at_thousands = [&] {
      return Peek() == ',' && IsDigit(Peek(1)) && IsDigit(Peek(2)) && IsDigit(Peek(3)) && !IsDigit(Peek(4));
    };
    for (; IsDigit(Peek()) || is_at_thousands(); ++at_) {
      if (Peek() != ',' && ++digits <= kMostDigits) value = (value * 10) + (Peek() - '0');
    }
    return digits <= kMostDigits ? std::optional(value) : std::nullopt;
  }

  std::optional<std::int64_t> TakeTotal() {
    const std::size_t start = at_;
    const auto skip_spaces = [&] {
      while (Peek() == ' ') ++at_;
    };
    skip_spaces();
    for (const std::string_view joint : {"/", "of ", "out of "}) {
      if (!text_.substr(at_).starts_with(joint)) continue;
      at_ += joint.size();
      skip_spaces();
      if (IsDigit(Peek())) return TakeDigits();
      break;
    }
    at_ = start;
    return std::nullopt;
  }

  bool GoesOn() const {
    const char c = Peek();
    return IsLetter(c) || c == '%' || ((c == '.' || c == ':' || c == '-' || c == '/') && IsDigit(Peek(1)));
  }

  Token TakeNumber() {
    const char before = at_ == 0 ? ' ' : text_[at_ - 1];
    const std::optional<std::int64_t> whole = TakeDigits();
    Token token{.type = Token::Type::kInteger, .value = static_cast<double>(whole.value_or(0))};
    if (Peek() == '.' && IsDigit(Peek(1))) {
      token.type = Token::Type::kDecimal;
      double place = 1;
      for (++at_; IsDigit(Peek()); ++at_) token.value += (Peek() - '0') * (place /= 10);
    } else {
      token.total = TakeTotal();
    }
    const bool is_in_name = IsLetter(before) || before == '-' || before == '_' || before == '.' || before == '/';
    if (!whole || is_in_name || GoesOn()) token.type = Token::Type::kOtherNumber;
    while (GoesOn() || IsDigit(Peek())) ++at_;
    return token;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view text) { return Tokenizer(text).Run(); }

}  // namespace runlens
