#include "model/likeness.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

constexpr std::size_t kMostGroupsInSentence = 6;
constexpr std::size_t kQuoteColumns = 60;

bool IsOfWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || Contains("_.+-/", {&c, 1}); }

bool IsExceptionName(std::string_view word) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"Error", "Exception"},
                             [&](std::string_view end) { return word.size() > end.size() && word.ends_with(end); });
}

// A number, an id or a path.
bool DiffersByRun(std::string_view word) {
  constexpr std::string_view kNonFinite[] = {"nan", "inf", "-inf"};
  if (IsExceptionName(word)) return false;
  return word.find_first_of("0123456789/") != std::string_view::npos ||
         std::ranges::count(kNonFinite, ToLower(word)) > 0;
}

std::string PatternOfLine(std::string_view line, std::string_view run_name) {
  std::string pattern;
  while (!line.empty()) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(line, IsOfWord) - line.begin());
    const std::string_view word = line.substr(0, std::max<std::size_t>(length, 1));
    const bool is_own_name = word == run_name || (word.starts_with(run_name) && word.substr(run_name.size(), 1) == "-");
    pattern += length > 0 && (is_own_name || DiffersByRun(word)) ? "#" : word;
    line.remove_prefix(word.size());
  }
  return pattern;
}

// "KeyError" of "KeyError: 'lr'", and any other line in quotes.
std::string NameOfError(std::string_view line) {
  const std::string_view first = Before(line, ":");
  if (IsExceptionName(first) && std::ranges::all_of(first, IsOfWord))
    return std::string(first.substr(first.rfind('.') + 1));
  return fmt::format("\"{}\"", FitToWidth(line, kQuoteColumns));
}

}  // namespace

bool NeedsItsLine(Cause cause) {
  return TraitsOf(cause).is_vague || cause == Cause::kInitCrashLoop || cause == Cause::kPodFailurePolicy;
}

Likeness LikenessOf(Lifecycle lifecycle, Cause cause, std::string_view line, std::string_view run_name) {
  // A run that succeeded has a telling line only if a script hid its crash.
  return {lifecycle, cause, NeedsItsLine(cause) || cause == Cause::kNone ? PatternOfLine(line, run_name) : ""};
}

std::string DescribeAlike(const Likeness& likeness, std::string_view line) {
  constexpr std::string_view kWithoutCause[] = {"failed", "waiting", "starting", "running", "succeeded"};
  const std::string_view plain = kWithoutCause[static_cast<std::size_t>(likeness.lifecycle)];
  if (likeness.pattern.empty()) {
    if (likeness.cause == Cause::kUnknown) return fmt::format("{} for an unknown reason", plain);
    return std::string(likeness.cause == Cause::kNone ? plain : CauseInWords(likeness.cause));
  }
  if (likeness.lifecycle == Lifecycle::kEnded) return "exited 0 after " + NameOfError(line);
  const bool is_loop = likeness.cause == Cause::kCrashLoop || likeness.cause == Cause::kInitCrashLoop;
  return fmt::format("{} with {}", is_loop ? CauseInWords(likeness.cause) : plain, NameOfError(line));
}

std::string DescribeSweep(std::int64_t total, std::string_view chosen_by, const std::vector<std::string>& groups) {
  if (total == 0) return fmt::format("No run matches {}.", chosen_by);
  std::vector<std::string> shown = groups;
  if (shown.size() > kMostGroupsInSentence + 1) {
    shown.resize(kMostGroupsInSentence);
    shown.push_back(fmt::format("and {} more groups", groups.size() - kMostGroupsInSentence));
  }
  return fmt::format("{} {} {}: {}.", Count(total, "run"), total == 1 ? "matches" : "match", chosen_by,
                     Join(shown, "; "));
}

}  // namespace runlens
