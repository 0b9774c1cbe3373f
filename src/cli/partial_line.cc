#include "cli/partial_line.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

std::optional<Option> OptionOfFlag(const std::vector<Option>& options, std::string_view flag) {
  for (const Option& option : options) {
    if (std::ranges::count(Split(option.flags, ','), flag) > 0) return option;
  }
  return std::nullopt;
}

std::optional<Option> NextPositional(const PartialLine& line) {
  for (const Option& option : line.options) {
    if (option.flags.empty() && (option.takes == Option::Takes::kSeveral || !line.given.Has(option.key))) return option;
  }
  return std::nullopt;
}

// Leaves in `line.option` the flag that takes the next word.
void TakeTypedWord(PartialLine& line, std::string_view word) {
  if (line.option || !word.starts_with('-')) {
    const std::optional<Option> taker = line.option ? std::exchange(line.option, std::nullopt) : NextPositional(line);
    if (taker) line.given.Add(taker->key, word);
    return;
  }
  const std::string_view flag = word.starts_with("--") ? Before(word, "=") : word.substr(0, 2);
  const std::optional<Option> option = OptionOfFlag(line.options, flag);
  if (!option) return;
  const std::string_view rest = word.substr(flag.size());
  if (!rest.empty()) {
    line.given.Add(option->key, rest.substr(rest.starts_with('=') ? 1 : 0));
  } else if (option->takes == Option::Takes::kNothing) {
    line.given.Add(option->key, "true");
  } else {
    line.option = option;
  }
}

}  // namespace

Result<PartialLine> ReadPartialLine(const Program& program, std::vector<std::string> words) {
  PartialLine line;
  if (!words.empty()) {
    line.prefix = words.back();
    words.pop_back();
  }
  const Result<const Command*> named = TakeCommand(program, words);
  RETURN_IF_ERROR(named);
  line.names_command = *named != nullptr;
  line.command = line.names_command ? *named : program.commands.front();
  line.options = AllOptionsOf(program, *line.command);
  for (const std::string& word : words) TakeTypedWord(line, word);
  if (line.option) return line;
  if (line.prefix.starts_with("--") && Contains(line.prefix, "=")) {
    line.option = OptionOfFlag(line.options, Before(line.prefix, "="));
    if (line.option) line.prefix.erase(0, line.prefix.find('=') + 1);
  } else if (!line.prefix.starts_with('-')) {
    line.option = NextPositional(line);
  }
  return line;
}

}  // namespace runlens
