#include "diagnose/logs/log_lines.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <string_view>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

using Level = CleanLine::Level;
using Piece = re2::StringPiece;

constexpr std::size_t kLongestLine = 4096;
constexpr std::size_t kLevelReach = 120;  // A level further into a line than this is part of its message.
constexpr int kMostGluedParts = 16;

// "[rank3]:", "[Rank 3]" and mpirun's "[1,3]<stderr>:".
const LazyRE2 kRankPrefix = {R"(\[(?:(?i:rank)[ :=]?|\d+,)(\d{1,9})(?:/\d+)?\](?:<std\w+>)?:? ?)"};
// torchrun's "[default0]:", and Ray's and vLLM's "(EngineCore pid=9)".
const LazyRE2 kProcessPrefix = {R"((\[[a-z_]+\d+\]:|\([^()]*pid=\d+[^()]*\) ?))"};
const LazyRE2 kTimePrefix = {R"(\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:? ?)"};
// Each captures a level: vLLM, glog, PyTorch's C++, TensorFlow and NCCL.
const LazyRE2 kLoggerPrefix = {R"(([DIWEC])[A-Z]{3,7} \d\d-\d\d [\d:.]+ \[?[\w./]+:\d+\] ?)"
                               R"(|([IWEF])\d{4} [\d:.]+ +(?:\d+ +)?\S+:\d+\] ?)"
                               R"(|\[([IWEF])(?:\d{3,4} [\d:.]+)? \S+:\d+\] ?)"
                               R"(|([IWEF]) \S+\.\w+:\d+\] )"};
const LazyRE2 kGroupMargin = {R"( +\|(?: |$))"};  // Of a Python exception group.
const LazyRE2 kLevelWord = {
    R"(\b(TRACE|DEBUG|INFO|NOTICE|NCCL WARN|WARN|WARNING|ERROR|ERR!|SEVERE|CRITICAL|FATAL|PANIC)(?:$|[^\w=]))"
    R"re(|(?i:(?:level|severity|levelname)"?[=:] ?"?([a-z]+)))re"
    R"(|(?i:^(?:[\w./-]+: )?\[?(info|warning|error|fatal)[:\]]))"
    R"(|[a-z](Warning): )"};
const LazyRE2 kGlue = {R"((?:it/s|s/it|B/s)[^\[\]]*\] *([^ ])|.(\[rank\d+\]:|Traceback \(most recent call last\):$))"};

Level LevelOf(std::string_view word) {
  if (word == "NCCL WARN") return Level::kError;  // NCCL has no level above it.
  switch (word.empty() ? ' ' : word.front() | ' ') {
    case 'w':
      return Level::kWarning;
    case 'e':
    case 's':
      return Level::kError;
    case 'c':
    case 'f':
    case 'p':
      return Level::kFatal;
    default:
      return Level::kInfo;
  }
}

// The one of several alternatives' groups that took part in the match.
std::string_view Captured(std::span<const Piece> groups) {
  const auto found = std::ranges::find_if(groups, [](const Piece& group) { return !group.empty(); });
  return found == groups.end() ? std::string_view() : std::string_view(found->data(), found->size());
}

Level FindLevel(std::string_view text) {
  text = text.substr(0, kLevelReach);
  const Piece start(text.data(), text.size());
  Piece words[4];
  if (!RE2::PartialMatch(start, *kLevelWord, &words[0], &words[1], &words[2], &words[3])) return Level::kNone;
  return LevelOf(Captured(words));
}

// Where a second message starts inside `text`, or its size.
std::size_t GluedAt(std::string_view text) {
  Piece starts[2];
  if (!RE2::PartialMatch(Piece(text.data(), text.size()), *kGlue, &starts[0], &starts[1])) return text.size();
  const auto at = static_cast<std::size_t>(Captured(starts).data() - text.data());
  // "Original Traceback (most...", "traceback : Traceback (most..." and the like are one message.
  return starts[1].starts_with("T") && text[at - 1] == ' ' ? text.size() : at;
}

class Cleaner {
 public:
  void Add(Time at, std::string_view text) {
    for (int part = 1; !text.empty(); ++part) {
      CleanLine line{.at = at};
      text = TakePrefixes(text, line);
      const std::size_t end = part < kMostGluedParts ? GluedAt(text) : text.size();
      Keep(text.substr(0, end), std::move(line));
      text.remove_prefix(end);
    }
  }

  std::vector<CleanLine> Finish() && { return std::move(lines_); }

 private:
  std::string_view TakePrefixes(std::string_view text, CleanLine& line) {
    Piece rest(text.data(), text.size());
    std::string process;
    while (true) {
      std::int32_t rank = 0;
      Piece found[4];
      if (RE2::Consume(&rest, *kRankPrefix, &rank)) {
        line.rank = line.rank.value_or(rank);
      } else if (RE2::Consume(&rest, *kProcessPrefix, &found[0])) {
        process += Trim(Captured(found));
      } else if (RE2::Consume(&rest, *kLoggerPrefix, &found[0], &found[1], &found[2], &found[3])) {
        line.level = LevelOf(Captured(found));
      } else if (!RE2::Consume(&rest, *kTimePrefix) && !RE2::Consume(&rest, *kGroupMargin)) {
        break;
      }
    }
    // A launcher's prefix is on all of a process's lines, but PyTorch's rank only on some.
    if (process.empty() && line.rank) process = std::to_string(*line.rank);
    if (!process.empty()) line.process = processes_.try_emplace(process, processes_.size() + 1).first->second;
    return {rest.data(), rest.size()};
  }

  void Keep(std::string_view text, CleanLine line) {
    const std::string_view trimmed = Trim(text);
    line.text = trimmed.size() > kLongestLine ? CutInMiddle(MaskSecrets(trimmed), kLongestLine) : std::string(trimmed);
    if (line.text.empty()) return;
    line.indent = text.find_first_not_of(' ');
    if (line.level == Level::kNone) line.level = FindLevel(line.text);
    lines_.push_back(std::move(line));
  }

  std::map<std::string, std::size_t> processes_;
  std::vector<CleanLine> lines_;
};

}  // namespace

std::vector<CleanLine> CleanLines(std::span<const PrintedLine> lines) {
  Cleaner cleaner;
  for (const PrintedLine& printed : lines) {
    for (const std::string_view line : Split(printed.text, '\n')) {
      for (const std::string_view part : Split(line, '\r')) cleaner.Add(printed.at, Printable(part));
    }
  }
  return std::move(cleaner).Finish();
}

}  // namespace runlens
