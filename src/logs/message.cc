#include "logs/message.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "logs/severity.h"

namespace runlens {
namespace {

std::string PrintableWithTabs(std::string_view text) {
  std::vector<std::string> cells;
  for (const std::string_view cell : Split(text, '\t')) cells.push_back(Printable(cell));
  return Join(cells, "\t");
}

// Each carriage return starts a frame that overwrites the one before. A bar that clears itself ends in blank ones.
std::string LastFrame(std::string_view line) {
  while (true) {
    const std::size_t start = line.rfind('\r');
    if (start == std::string_view::npos) return PrintableWithTabs(line);
    std::string frame = PrintableWithTabs(line.substr(start + 1));
    if (!Trim(frame).empty()) return frame;
    line = line.substr(0, start);
  }
}

std::size_t BytesOfCharacters(std::string_view text, std::size_t characters) {
  if (text.size() <= characters) return text.size();
  std::size_t bytes = 0;
  for (; characters > 0 && bytes < text.size(); --characters) bytes += FirstCharacter(text.substr(bytes)).length;
  return bytes;
}

// The first match of `wanted` in `text`, with a few words on either side.
std::string AroundMatch(std::string_view text, std::string_view wanted) {
  constexpr std::size_t kContextBytes = 60;
  const auto is_within_character = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U;
  };
  const std::size_t found = ToLower(text).find(ToLower(wanted));
  std::size_t begin = found - std::min(found, kContextBytes);
  std::size_t end = found + wanted.size() + kContextBytes;
  while (is_within_character(begin)) --begin;
  while (is_within_character(end)) ++end;
  return std::string(text.substr(begin, end - begin));
}

}  // namespace

std::string CleanMessage(std::string_view printed) {
  if (IsPlainAscii(printed)) return std::string(printed);
  if (printed.ends_with('\n')) printed.remove_suffix(1);
  std::vector<std::string> lines;
  for (const std::string_view line : Split(printed, '\n')) lines.push_back(LastFrame(line));
  return Join(lines, "\n");
}

bool FillRecord(LogRecord& record, std::string_view printed, const LogFilter& filter, Severity usual) {
  record.message = CleanMessage(printed);
  if (!filter.text.empty() && !ContainsIgnoringCase(record.message, filter.text)) return false;
  if (record.severity == Severity::kUnknown) record.severity = DetectSeverity(record.message);
  if (record.severity == Severity::kUnknown) record.severity = usual;
  if (const std::size_t kept = BytesOfCharacters(record.message, kMaxMessageCharacters); kept < record.message.size()) {
    if (!filter.text.empty() && !ContainsIgnoringCase(std::string_view(record.message).substr(0, kept), filter.text)) {
      record.match = AroundMatch(record.message, filter.text);
    }
    record.message.resize(kept);
    record.message.shrink_to_fit();
    record.truncated = true;
  }
  return filter.severities.empty() || std::ranges::count(filter.severities, record.severity) > 0;
}

bool WantsOrigin(const LogFilter& filter, const LogOrigin& origin) {
  return (filter.pod.empty() || filter.pod == origin.pod) &&
         (filter.container.empty() || filter.container == origin.container) &&
         (!filter.rank || filter.rank == origin.rank);
}

bool WantsTime(const LogFilter& filter, Time time) {
  return time >= filter.since && (!IsSet(filter.until) || time <= filter.until);
}

LogOrigin OriginOf(const RunPod& member, std::string_view container) {
  return {.ns = member.pod->ns.str(),
          .pod = member.pod->name.str(),
          .container = std::string(container),
          .node = member.pod->node.str(),
          .role = member.role.str(),
          .rank = member.rank};
}

}  // namespace runlens
