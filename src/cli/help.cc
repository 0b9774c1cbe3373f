#include "cli/help.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kHelpColumn = 30;
constexpr std::size_t kLineWidth = 100;

// `name`, and beside it `help` wrapped in its column.
std::string Entry(std::string_view name, std::string_view help) {
  std::string entry;
  std::string line = fmt::format("  {}", name);
  if (line.size() + 1 >= kHelpColumn) entry = std::exchange(line, "") + "\n";
  for (const std::string_view word : Split(help, ' ')) {
    if (line.size() + word.size() >= kLineWidth) entry += std::exchange(line, "") + "\n";
    line.resize(std::max(line.size() + 1, kHelpColumn), ' ');
    line += word;
  }
  return entry + line + "\n";
}

std::string Section(std::string_view title, const std::vector<Option>& options) {
  if (options.empty()) return "";
  std::string section = fmt::format("\n{}:\n", title);
  for (const Option& option : options) section += Entry(Spelling(option), option.help);
  return section;
}

}  // namespace

std::string Spelling(const Option& option) {
  const std::string value = fmt::format("{}{}", option.value, option.takes == Option::Takes::kSeveral ? "..." : "");
  return std::string(Trim(Join(Split(option.flags, ','), ", ") + " " + value));
}

std::string UsageOf(const Command& command) {
  std::string usage = fmt::format("runlens {}", command.name);
  for (const Option& option : command.options) {
    if (option.required) usage += " " + Spelling(option);
    if (!option.required && option.flags.empty()) usage += " [" + Spelling(option) + "]";
  }
  return usage + " [FLAGS]";
}

std::string ProgramHelp(const Program& program) {
  std::string help =
      "runlens shows what is running where on Kubernetes, Kueue and Nomad, and why a run is waiting or has "
      "failed.\n\nUsage: runlens [COMMAND] [FLAGS]\n\nCommands:\n";
  for (const Command* command : program.commands) help += Entry(command->name, command->help);
  help += Section("Flags of every command", program.shared_options(*program.commands.front()));
  return help + "\nSee runlens COMMAND --help for more, or try runlens --demo.\n";
}

std::string CommandHelp(const Command& command, const std::vector<Option>& shared_options) {
  std::string help =
      fmt::format("{}\n\nUsage: {}\n{}", command.help, UsageOf(command), Section("Arguments", command.options));
  if (command.formats.size() > 1) help += fmt::format("\nFormats for -o: {}\n", Join(command.formats, ", "));
  return help + Section("Settings", shared_options);
}

}  // namespace runlens
