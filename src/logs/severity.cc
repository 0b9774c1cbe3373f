#include "logs/severity.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {
namespace {

// A level further into the line than this is part of the message.
constexpr std::size_t kHeadBytes = 80;

struct LevelWord {
  std::string_view word;
  Severity severity;
};

constexpr LevelWord kLevelWords[] = {
    {"INFO", Severity::kInfo},      {"WARNING", Severity::kWarning},    {"WARN", Severity::kWarning},
    {"ERROR", Severity::kError},    {"DEBUG", Severity::kDebug},        {"TRACE", Severity::kDebug},
    {"NOTICE", Severity::kInfo},    {"ERR", Severity::kError},          {"SEVERE", Severity::kError},
    {"FATAL", Severity::kCritical}, {"CRITICAL", Severity::kCritical},  {"CRIT", Severity::kCritical},
    {"PANIC", Severity::kCritical}, {"DPANIC", Severity::kCritical},    {"ALERT", Severity::kCritical},
    {"EMERG", Severity::kCritical}, {"EMERGENCY", Severity::kCritical},
};

constexpr std::string_view kLevelKeys[] = {"level", "severity", "levelname", "lvl", "log.level", "log_level"};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsWordByte(char c) { return IsDigit(c) || IsUpper(c) || (c >= 'a' && c <= 'z') || c == '_'; }
bool IsLevelKey(std::string_view key) { return std::ranges::find(kLevelKeys, key) != std::end(kLevelKeys); }

std::string_view LeadingWord(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, IsWordByte)};
}

// The level in a field's value, which may be quoted, or a number as pino and bunyan write it.
std::optional<Severity> SeverityOfValue(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of(" \""), value.size()));
  const std::string_view word = LeadingWord(value);
  const std::optional<std::int64_t> number = ParseInteger(word);
  if (!number) return SeverityOfWord(word);
  if (*number < 10 || *number > 60) return std::nullopt;
  return static_cast<Severity>(std::max<std::int64_t>(*number / 10 - 1, 1));
}

// Where the quoted string that opens at `at` closes.
std::size_t ClosingQuote(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at, text.size());
}

// Scans instead of parsing: it is several times faster, and a line that was cut short still has its level.
std::optional<Severity> FromJson(std::string_view line) {
  int depth = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '{' || line[at] == '[') ++depth;
    if (line[at] == '}' || line[at] == ']') --depth;
    if (line[at] != '"') continue;
    const std::size_t start = at + 1;
    at = ClosingQuote(line, at);
    const std::size_t colon = line.find_first_not_of(' ', at + 1);
    if (depth != 1 || colon == std::string_view::npos || line[colon] != ':') continue;
    if (!IsLevelKey(line.substr(start, at - start))) continue;
    if (const auto severity = SeverityOfValue(line.substr(colon + 1))) return severity;
  }
  return std::nullopt;
}

std::optional<Severity> FromLogfmt(std::string_view line) {
  while (!line.empty()) {
    const std::size_t equals = line.find_first_of("= ");
    if (equals == std::string_view::npos || line[equals] != '=') break;
    const std::string_view value = line.substr(equals + 1);
    if (IsLevelKey(line.substr(0, equals))) return SeverityOfValue(value);
    const std::size_t space = value.find(' ', value.starts_with('"') ? ClosingQuote(value, 0) : 0);
    if (space == std::string_view::npos) break;
    line = value.substr(space + 1);
  }
  return std::nullopt;
}

// "E1225 06:03:17.335968", which glog, Abseil and PyTorch write too.
std::optional<Severity> FromKlog(std::string_view text) {
  const std::string_view date = LeadingWord(text).substr(1);
  const std::string_view rest = text.substr(1 + date.size());
  // PyTorch leaves out a month's leading zero, and newer versions of glog add the year.
  if (date.size() < 3 || date.size() > 8 || !std::ranges::all_of(date, IsDigit)) return std::nullopt;
  if (rest.size() < 4 || rest[0] != ' ' || rest[3] != ':') return std::nullopt;
  const std::size_t letter = std::string_view("DIWEF").find(text.front());
  if (letter == std::string_view::npos) return std::nullopt;
  return static_cast<Severity>(letter + 1);
}

// The level that the word at `at` stands for. In lower case it is prose, unless it is set apart as a level is.
std::optional<Severity> FromWord(std::string_view line, std::size_t at, std::string_view word) {
  if (IsUpper(word.front())) {
    if (const auto severity = FromKlog(line.substr(at))) return severity;
  }
  const std::string_view before = line.substr(0, at);
  const std::string_view after = line.substr(at + word.size());
  const bool is_set_apart = (before.ends_with('[') && (after.starts_with(']') || after.starts_with("  "))) ||
                            (before.ends_with('\t') && after.starts_with('\t')) ||
                            (before.empty() && after.starts_with(':')) || before.ends_with(" level=");
  if (!is_set_apart && (!std::ranges::all_of(word, IsUpper) || after.starts_with('=') || before.ends_with('=')))
    return std::nullopt;
  return SeverityOfWord(word);
}

std::optional<Severity> FromHead(std::string_view line) {
  for (std::size_t at = 0; at < std::min(line.size(), kHeadBytes); ++at) {
    const std::string_view word = LeadingWord(line.substr(at));
    if (word.size() >= 3 && !IsDigit(word.front())) {
      if (const auto severity = FromWord(line, at, word)) return severity;
    }
    at += word.size();
  }
  return std::nullopt;
}

// What the interpreter itself prints: a traceback's first and last lines, and warnings.
std::optional<Severity> FromPython(std::string_view line) {
  if (line.starts_with('[') && Contains(line, "]:")) line = Trim(After(line, "]:"));  // torchrun's "[rank2]: "
  if (line.starts_with("Traceback (most recent call last)")) return Severity::kError;
  const std::string_view first = line.substr(0, line.find(' '));
  if (first.ends_with("Error:") || first.ends_with("Exception:")) return Severity::kError;
  if (first.ends_with(':') && Before(Trim(line.substr(first.size())), " ").ends_with("Warning:")) {
    return Severity::kWarning;
  }
  if (first.ends_with("Warning:")) return Severity::kWarning;
  return std::nullopt;
}

bool IsProgressBar(std::string_view line) {
  return Contains(line, "%|") || (line.ends_with(']') && (Contains(line, "it/s") || Contains(line, "s/it")));
}

}  // namespace

std::optional<Severity> SeverityOfWord(std::string_view word) {
  for (const LevelWord& level : kLevelWords) {
    if (level.word.size() == word.size() && EqualsIgnoringCase(level.word, word)) return level.severity;
  }
  return std::nullopt;
}

Severity DetectSeverity(std::string_view line) {
  if (line.starts_with("{\"") || line.starts_with("{ \"")) return FromJson(line).value_or(Severity::kUnknown);
  for (const auto rule : {FromLogfmt, FromPython, FromHead}) {
    if (const std::optional<Severity> severity = rule(line)) return *severity;
  }
  return IsProgressBar(line) ? Severity::kInfo : Severity::kUnknown;
}

}  // namespace runlens
