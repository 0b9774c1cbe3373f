#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/help.h"

namespace runlens {
namespace {

using Takes = Option::Takes;

// After a misspelled flag, a word that names no command is taken for its value, so that the flag gets the blame.
bool TakesNextWord(const Program& program, std::string_view flag, std::string_view next) {
  for (const Command* command : program.commands) {
    for (const Option& option : AllOptionsOf(program, *command)) {
      if (std::ranges::count(Split(option.flags, ','), flag) > 0) return option.takes != Takes::kNothing;
    }
  }
  return flag.starts_with("--") && flag != "--help" && !Contains(flag, "=") &&
         std::ranges::count(program.commands, next, &Command::name) == 0;
}

CLI::Option* Declare(CLI::App& app, const Option& option) {
  if (option.takes == Takes::kNothing) return app.add_flag(std::string(option.flags));
  CLI::Option* declared = app.add_option(std::string(option.flags.empty() ? option.value : option.flags));
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->required(option.required);
  if (option.takes == Takes::kSeveral)
    declared->expected(option.required || option.flags.empty() ? 1 : 0, -1)->allow_extra_args();
  if (option.takes == Takes::kSeveral && !option.flags.empty()) declared->default_str(std::string(kNoWords));
  return declared;
}

void Collect(const Option& option, const CLI::Option& parsed, Arguments& into) {
  const std::vector<std::string>& values = parsed.results();
  for (const std::string& value : values) {
    if (option.takes == Takes::kSeveral && option.flags.empty() && value.empty()) continue;
    if (option.takes == Takes::kOneEach || option.takes == Takes::kSeveral || &value == &values.back()) {
      into.Add(option.key, value);
    }
  }
}

Failure RefuseExtra(const std::string& word, const Command& command, const std::vector<Option>& options) {
  if (!word.starts_with('-')) return Fail(Code::kInvalid, "{} does not take the argument \"{}\"", command.name, word);
  std::vector<std::string_view> flags;
  for (const Option& option : options) std::ranges::copy(Split(option.flags, ','), std::back_inserter(flags));
  const std::string_view flag = Before(word, "=");
  const std::vector<std::string> near = flag.size() > 2 ? NearNames(flag, flags, 1) : std::vector<std::string>();
  return Fail(Code::kInvalid, "{} has no flag {}; {}", command.name, flag,
              near.empty() ? fmt::format("see runlens {} --help", command.name) : "did you mean " + near.front() + "?");
}

}  // namespace

std::vector<Option> AllOptionsOf(const Program& program, const Command& command) {
  std::vector<Option> options = program.shared_options(command);
  options.insert(options.end(), command.options.begin(), command.options.end());
  return options;
}

Result<const Command*> TakeCommand(const Program& program, std::vector<std::string>& words) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string word = words[at];
    if (word.starts_with('-')) {
      at += at + 1 < words.size() && TakesNextWord(program, word, words[at + 1]) ? 1 : 0;
      continue;
    }
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
    if (word == "help") {
      words.emplace_back("--help");
      return TakeCommand(program, words);
    }
    const auto command = std::ranges::find(program.commands, word, &Command::name);
    if (command != program.commands.end()) return *command;
    std::vector<std::string_view> names;
    for (const Command* known : program.commands) names.push_back(known->name);
    const std::vector<std::string> near = NearNames(word, names, 1);
    return Fail(Code::kInvalid, "unknown command \"{}\"; {}", word,
                near.empty() ? "see runlens --help" : fmt::format("did you mean {}?", near.front()));
  }
  return nullptr;
}

Result<CommandLine> ParseCommandLine(const Program& program, std::vector<std::string> words) {
  if (words.size() == 1 && words.front() == "--version") words = {"version"};
  const Result<const Command*> named = TakeCommand(program, words);
  RETURN_IF_ERROR(named);
  CommandLine line{.command = *named == nullptr ? program.commands.front() : *named};
  const Command& command = *line.command;
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    line.help = *named == nullptr ? ProgramHelp(program) : CommandHelp(command, program.shared_options(command));
    return line;
  }

  const std::vector<Option> options = AllOptionsOf(program, command);
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<const CLI::Option*> declared;
  declared.reserve(options.size());
  for (const Option& option : options) declared.push_back(Declare(app, option));
  for (std::string& word : words) {
    // kubectl also takes "-o=json".
    if (word.size() > 3 && word[0] == '-' && word[1] != '-' && word[2] == '=') word.erase(2, 1);
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return Fail(Code::kInvalid, "{}; see runlens {} --help", error.what(), command.name);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") return RefuseExtra(extra, command, options);
  }
  const std::size_t shared_count = options.size() - command.options.size();
  for (std::size_t i = 0; i < options.size(); ++i) {
    Collect(options[i], *declared[i], i < shared_count ? line.shared : line.arguments);
  }
  return line;
}

}  // namespace runlens
