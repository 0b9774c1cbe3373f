#include "base/text/safe_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "base/text/strings.h"
#include "base/text/utf8.h"

namespace runlens {
namespace {

constexpr char kEscape = '\x1b';

// The length of the escape sequence at the start of `text`, as a terminal would read it.
std::size_t EscapeSequenceLength(std::string_view text) {
  const auto skip_between = [&](std::size_t at, char low, char high) {
    while (at < text.size() && text[at] >= low && text[at] <= high) ++at;
    return at;
  };
  const auto with_final_byte = [&](std::size_t at) { return std::min(skip_between(at, '0', '~'), at + 1); };
  if (text.size() < 2) return 1;
  if (text[1] == '[') return with_final_byte(skip_between(2, ' ', '?'));
  if (Contains("]PX^_", text.substr(1, 1))) {
    // A string such as a window title. One that never ends loses only its opening, so that it cannot hide text.
    const std::size_t end = text.find_first_of("\a\x1b", 2);
    if (end == std::string_view::npos) return 2;
    return text[end] == '\a' ? end + 1 : end;
  }
  return with_final_byte(skip_between(1, ' ', '/'));
}

bool IsUnprintable(std::int32_t c) {
  const bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
  const bool changes_layout = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return is_control || changes_layout;
}

std::size_t ColumnsOf(const Character& character) {
  return character.code < 0 ? 1 : static_cast<std::size_t>(utf8proc_charwidth(character.code));
}

// `total` and `most` are in the unit of `size_of`.
template <typename SizeOf>
std::string KeepEnds(std::string_view text, std::size_t total, std::size_t most, SizeOf size_of) {
  if (total <= most) return std::string(text);
  const std::string_view mark = std::string_view("...").substr(0, most);
  const std::size_t room = most - mark.size();
  std::size_t at = 0;
  std::size_t head = 0;
  for (Character next = FirstCharacter(text); head + size_of(next) <= (room + 1) / 2;) {
    head += size_of(next);
    at += next.length;
    next = FirstCharacter(text.substr(at));
  }
  const std::string_view start = text.substr(0, at);
  for (std::size_t rest = total - head; at < text.size();) {
    const Character next = FirstCharacter(text.substr(at));
    // An accent goes with its letter.
    if (head + rest <= room && size_of(next) > 0) break;
    rest -= size_of(next);
    at += next.length;
  }
  return std::string(start).append(mark).append(text.substr(at));
}

}  // namespace

bool IsPlainAscii(std::string_view text) {
  // No early exit, so that the loop is vectorized.
  unsigned char odd = 0;
  for (const char c : text) odd |= static_cast<unsigned char>(static_cast<unsigned char>(c - ' ') > '~' - ' ');
  return odd == 0;
}

std::string Printable(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string printable;
  printable.reserve(text.size());
  while (!text.empty()) {
    if (text.front() == kEscape) {
      text.remove_prefix(EscapeSequenceLength(text));
      continue;
    }
    const Character character = FirstCharacter(text);
    if (character.code == '\n' || character.code == '\r' || character.code == '\t') {
      printable += ' ';
    } else {
      printable += IsUnprintable(character.code) ? kReplacementCharacter : text.substr(0, character.length);
    }
    text.remove_prefix(character.length);
  }
  return printable;
}

std::size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  std::size_t columns = 0;
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    columns += ColumnsOf(character);
    text.remove_prefix(character.length);
  }
  return columns;
}

std::string FitToWidth(std::string_view text, std::size_t columns) {
  return KeepEnds(text, DisplayWidth(text), columns, ColumnsOf);
}

std::string CutInMiddle(std::string_view text, std::size_t bytes) {
  return KeepEnds(text, text.size(), bytes, [](const Character& character) { return character.length; });
}

std::string_view CutAtCharacter(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  const auto is_continuation = [&](std::size_t at) { return (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U; };
  for (int steps = 0; steps < 3 && bytes > 0 && is_continuation(bytes); ++steps) --bytes;
  return text.substr(0, bytes);
}

std::string CsvField(std::string_view text) {
  std::string field = Printable(text);
  const std::string_view trimmed = Trim(field);
  const bool is_number = field.find_first_not_of("0123456789.", field.starts_with('-') ? 1 : 0) == std::string::npos;
  if (!trimmed.empty() && !is_number && Contains("=+-@", trimmed.substr(0, 1))) field.insert(0, "'");
  // Some locales split on semicolons, which would start a new cell in the middle of a field.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string ShellWord(std::string_view text) {
  constexpr std::string_view kHarmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=,@";
  if (!text.empty() && text.find_first_not_of(kHarmless) == std::string_view::npos) return std::string(text);
  return "'" + Join(Split(Printable(text), '\''), "'\\''") + "'";
}

}  // namespace runlens
