#include "diagnose/logs/log_context.h"

#include <re2/re2.h>
#include <algorithm>
#include <span>
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"

namespace runlens {

namespace {

using Role = Signature::Role;

constexpr std::size_t kMostExtraLines = 2;

const LazyRE2 kComplaint = {
    R"((?i)\b(?:denied|refused|failed|cannot|can't|could not|unable to|not found|no such|invalid)"
    R"(|timed out|missing|error|aborting|mismatch|bad)\b)"};

std::span<const SignOfLife> LifeBefore(std::size_t index, const Log& log) {
  const auto& life = log.outline.life;
  return {life.begin(), std::ranges::lower_bound(life, index, {}, &SignOfLife::line)};
}

// One more step like those before it says nothing.
bool IsRoutineStep(const SignOfLife& sign, const Log& log) {
  const std::string_view word = Before(log.lines[sign.line].text, " ");
  return sign.is_progress && std::ranges::any_of(LifeBefore(sign.line, log), [&](const SignOfLife& earlier) {
           return Before(log.lines[earlier.line].text, " ") == word;
         });
}

// A program that exits with a message leaves no traceback, and its launcher says only that it failed.
std::vector<std::string> LastWordsBefore(const LogFault& wrapper, const Log& log) {
  const std::span<const SignOfLife> life = LifeBefore(wrapper.line, log);
  if (life.empty() || IsRoutineStep(life.back(), log)) return {};
  const CleanLine& line = log.lines[life.back().line];
  if (line.level != CleanLine::Level::kNone || log.LineOf(wrapper).at - line.at > kTeardown) return {};
  return {Quotable(line.text)};
}

// A program that fails as it starts often logs the reason, carries on for a moment, and ends on a general error.
std::vector<std::string> ErrorsBefore(const LogFault& telling, const Log& log) {
  std::vector<std::string> lines;
  if (telling.signature != nullptr || std::ranges::any_of(log.outline.life, &SignOfLife::is_progress)) return lines;
  for (const LogFault& fault : log.outline.faults) {
    const CleanLine& line = log.LineOf(fault);
    const bool is_near = line.process == log.LineOf(telling).process && log.LineOf(telling).at - line.at <= kTeardown;
    const bool says_more = fault.signature != nullptr || !telling.is_fatal;
    if (fault.line < telling.line && fault.role() == Role::kRoot && is_near && says_more &&
        fault.text != telling.text && lines.size() < kMostExtraLines)
      lines.push_back(Quotable(fault.text));
  }
  return lines;
}

bool IsFrame(std::string_view text) {
  return text.starts_with("at ") || text.starts_with("File \"") || text.starts_with("frame #");
}

}  // namespace

std::string Quotable(std::string_view text) {
  constexpr std::size_t kLongestQuote = 1000;
  return CutInMiddle(MaskSecrets(text), kLongestQuote);
}

bool IsComplaint(const CleanLine& line) {
  return line.level == CleanLine::Level::kNone && RE2::PartialMatch(line.text, *kComplaint);
}

std::vector<std::string> ComplaintsBefore(std::size_t index, const Log& log) {
  constexpr std::size_t kMostLinesBack = 40;
  std::size_t first = index - std::min(index, kMostLinesBack);
  for (const SignOfLife& sign : LifeBefore(index, log))
    first = sign.is_progress ? std::max(first, sign.line + 1) : first;
  std::vector<std::string> lines;
  for (std::size_t at = index; at > first && lines.size() < kMostExtraLines; --at) {
    const CleanLine& line = log.lines[at - 1];
    if (log.lines[index].at - line.at > 2 * kTeardown) break;
    const bool is_plain = line.indent <= 1 && IsComplaint(line) && MatchSignature(line.text) == nullptr;
    if (std::string text = Quotable(line.text); is_plain && std::ranges::count(lines, text) == 0)
      lines.insert(lines.begin(), std::move(text));
  }
  return lines;
}

std::vector<std::string> LeadUpTo(const LogFault& telling, const Log& log) {
  if (!telling.root.empty() && !Contains(telling.text, After(telling.root, ": "))) return {Quotable(telling.root)};
  std::vector<std::string> lines = ErrorsBefore(telling, log);
  // What a command or a script printed itself has no level, and says more than the word that it failed.
  const bool is_second_hand =
      telling.role() == Role::kWrapper || telling.role() == Role::kKilledWorker || telling.follows_wrapper ||
      (telling.signature == nullptr ? !telling.is_fatal : telling.signature->Has(Signature::kVague));
  if (is_second_hand) {
    std::vector<std::string> complaints = ComplaintsBefore(telling.line, log);
    complaints.resize(std::min(complaints.size(), kMostExtraLines - lines.size()));
    lines.insert(lines.begin(), complaints.begin(), complaints.end());
  }
  return lines.empty() && telling.role() == Role::kWrapper ? LastWordsBefore(telling, log) : lines;
}

void AddRestOfMessage(std::size_t index, const Log& log, LogFinding& finding) {
  constexpr Duration kOneMessage = 100ms;
  constexpr std::size_t kLongestAdvice = 3;  // Lines.
  constexpr std::size_t kShortLine = 80;
  const CleanLine& first = log.lines[index];
  const auto& life = log.outline.life;
  for (std::size_t next = index + 1; next < log.lines.size(); ++next) {
    const CleanLine& line = log.lines[next];
    if (line.at - first.at > kOneMessage) return;
    if (line.process != first.process || Contains(finding.line, line.text)) continue;
    const auto sign = std::ranges::lower_bound(life, next, {}, &SignOfLife::line);
    const bool is_alive = sign != life.end() && sign->line == next;
    // NCCL gives its generic advice first, and the detail last.
    if (!is_alive && next <= index + kLongestAdvice && MatchSignature(line.text) != nullptr) continue;
    const bool goes_on = is_alive || (line.indent > first.indent && !IsFrame(line.text));
    // Output that was buffered comes after a traceback too.
    const bool is_step = is_alive && sign->is_progress && (line.text.size() < kShortLine || IsRoutineStep(*sign, log));
    if (!goes_on || is_step || (line.level != CleanLine::Level::kNone && line.level != first.level)) return;
    // Short lines, as of a list, share one.
    std::vector<std::string>& sequel = finding.sequel;
    if (!sequel.empty() && sequel.back().size() + line.text.size() < kShortLine) {
      sequel.back() += " " + Quotable(line.text);
    } else if (sequel.size() + finding.lead_up.size() < kMostExtraLines) {
      sequel.push_back(Quotable(line.text));
    } else {
      return;
    }
  }
}

std::optional<std::size_t> StartOfLastBox(const Log& log) {
  constexpr std::size_t kShortestRule = 40;
  const auto is_rule = [](const CleanLine& line) {
    return line.text.size() >= kShortestRule && line.text.find_first_not_of('-') == std::string::npos;
  };
  if (log.lines.size() < 3 || !is_rule(log.lines.back())) return std::nullopt;
  const auto opening = std::find_if(log.lines.rbegin() + 2, log.lines.rend(), is_rule);
  return opening == log.lines.rend() ? std::nullopt : std::optional<std::size_t>(log.lines.rend() - opening);
}

}  // namespace runlens
