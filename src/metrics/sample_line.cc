#include "metrics/sample_line.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxLabels = 256;

enum ByteClass : std::uint8_t { kInLabelName = 1, kInMetricName = 2, kPlainInValue = 4 };

constexpr std::array<std::uint8_t, 256> kByteClasses = [] {
  std::array<std::uint8_t, 256> classes{};
  for (unsigned c = 0; c < 128; ++c) {
    const bool is_word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    if (is_word) classes[c] |= kInLabelName;
    if (is_word || c == ':') classes[c] |= kInMetricName;
    if (c != '"' && c != '\\') classes[c] |= kPlainInValue;
  }
  return classes;
}();

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view TakeWhile(std::string_view& text, ByteClass wanted) {
  std::size_t length = 0;
  while (length < text.size() && (kByteClasses[static_cast<unsigned char>(text[length])] & wanted) != 0) ++length;
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

// Empty if `text` does not start with a name.
std::string_view TakeName(std::string_view& text, ByteClass kind) {
  return text.empty() || IsDigit(text.front()) ? std::string_view() : TakeWhile(text, kind);
}

bool TakeMark(std::string_view& text, char mark) {
  SkipBlanks(text);
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  SkipBlanks(text);
  return true;
}

Failure Expected(std::string_view what, std::string_view found) {
  return Fail(Code::kInvalid, "expected {}, found {}", what, found.empty() ? "the end of the line" : Quoted(found));
}

Result<void> SortByName(std::vector<SampleLabel>& labels) {
  const auto is_not_before = [](const SampleLabel& a, const SampleLabel& b) { return a.name >= b.name; };
  // Exporters write them in order, but for a last "le" or "quantile".
  auto misplaced = std::ranges::adjacent_find(labels, is_not_before);
  if (misplaced == labels.end()) return {};
  std::ranges::sort(labels, {}, &SampleLabel::name);
  misplaced = std::ranges::adjacent_find(labels, {}, &SampleLabel::name);
  if (misplaced != labels.end()) return Fail(Code::kInvalid, "label \"{}\" is given twice", misplaced->name);
  return {};
}

}  // namespace

Result<void> SampleLine::Read(std::string_view text) {
  labels.clear();
  timestamp.reset();
  needs_open_metrics = false;
  unescaped_.clear();
  unescaped_.reserve(text.size());  // Views into it must outlast later appends.

  name = TakeName(text, kInMetricName);
  if (name.empty()) return Expected("a metric name", text);
  if (!text.empty() && !IsBlank(text.front()) && text.front() != '{') return Expected("labels or a value", text);
  if (TakeMark(text, '{')) {
    RETURN_IF_ERROR(ReadLabels(text, labels));
    RETURN_IF_ERROR(SortByName(labels));
  }
  const std::string_view word = TakeWord(text);
  const std::optional<double> number = ParseSampleValue(word);
  if (!number) return Expected("a number", word);
  value = *number;
  return text.empty() ? Result<void>() : ReadAfterValue(text);
}

Result<void> SampleLine::ReadLabels(std::string_view& text, std::vector<SampleLabel>& into) {
  while (!TakeMark(text, '}')) {
    const std::string_view label = TakeName(text, kInLabelName);
    if (label.empty()) return Expected("a label name", text);
    if (label == "__name__") return Fail(Code::kInvalid, "the label name __name__ is reserved");
    if (!TakeMark(text, '=')) return Expected("\"=\" after a label name", text);
    const Result<std::string_view> label_value = ReadLabelValue(text);
    if (!label_value) return Wrap(label_value.error(), "label {}", Quoted(label));
    if (into.size() == kMaxLabels) return Fail(Code::kInvalid, "it has more than {} labels", kMaxLabels);
    into.push_back({label, *label_value});
    if (!TakeMark(text, ',') && !text.starts_with('}')) return Expected(R"("," or "}" after a label)", text);
  }
  return {};
}

Result<std::string_view> SampleLine::ReadLabelValue(std::string_view& text) {
  if (!text.starts_with('"')) return Expected("a value in double quotes", text);
  text.remove_prefix(1);
  std::string_view result = TakeWhile(text, kPlainInValue);
  if (!text.starts_with('"')) {
    const std::size_t start = unescaped_.size();
    for (unescaped_ += result; !text.starts_with('"'); unescaped_ += TakeWhile(text, kPlainInValue)) {
      if (text.size() < 2) return Fail(Code::kInvalid, "its value has no closing quote");
      const Character character = FirstCharacter(text);
      if (character.code < 0) return Fail(Code::kInvalid, "its value is not valid UTF-8");
      // Prometheus's scraper keeps the backslash of an escape that it does not know.
      const bool is_escape = text[0] == '\\' && (text[1] == 'n' || text[1] == '"' || text[1] == '\\');
      if (is_escape) {
        unescaped_ += text[1] == 'n' ? '\n' : text[1];
      } else {
        unescaped_ += text.substr(0, character.length);
      }
      text.remove_prefix(is_escape ? 2 : character.length);
    }
    result = std::string_view(unescaped_).substr(start);
  }
  text.remove_prefix(1);
  return result;
}

Result<void> SampleLine::ReadAfterValue(std::string_view text) {
  if (!text.starts_with('#')) {
    const std::string_view word = TakeWord(text);
    timestamp = ParseSampleValue(word);
    if (!timestamp || !std::isfinite(*timestamp)) return Expected("a timestamp", word);
    needs_open_metrics = !ParseInteger(word);
    if (text.empty()) return {};
  }
  const std::string_view rest = text;
  if (!TakeMark(text, '#') || !TakeMark(text, '{')) return Expected("the end of the line", rest);
  needs_open_metrics = true;
  std::vector<SampleLabel> exemplar;
  RETURN_IF_ERROR(ReadLabels(text, exemplar));
  const bool has_value = ParseSampleValue(TakeWord(text)).has_value();
  const bool has_odd_time = !text.empty() && !ParseSampleValue(TakeWord(text));
  if (!has_value || has_odd_time || !text.empty()) return Expected("an exemplar", rest);
  return {};
}

std::optional<double> ParseSampleValue(std::string_view word) {
  if (word.empty()) return std::nullopt;
  const bool has_sign = word.front() == '+' || word.front() == '-';
  const std::string_view digits = word.substr(has_sign ? 1 : 0);
  if (digits.empty() || digits.front() == '-') return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (end != digits.end()) return std::nullopt;
  if (error != std::errc()) {
    // Out of range: too small is zero, and too large is no number.
    value = std::strtod(std::string(digits).c_str(), nullptr);
    if (std::isinf(value)) return std::nullopt;
  }
  if (std::isnan(value) && word.size() != 3) return std::nullopt;
  return word.front() == '-' ? -value : value;
}

void SkipBlanks(std::string_view& text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
}

std::string_view TakeWord(std::string_view& text) {
  SkipBlanks(text);
  const std::string_view word(text.begin(), std::ranges::find_if(text, IsBlank));
  text.remove_prefix(word.size());
  SkipBlanks(text);
  return word;
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kQuotedBytes = 40;
  return fmt::format("\"{}{}\"", Printable(CutAtCharacter(text, kQuotedBytes)),
                     text.size() > kQuotedBytes ? "..." : "");
}

bool IsLabelName(std::string_view name) { return !TakeName(name, kInLabelName).empty() && name.empty(); }

}  // namespace runlens
