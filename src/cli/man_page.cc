#include "cli/man_page.h"

#include <algorithm>
#include <vector>

#include "base/text/strings.h"
#include "cli/help.h"

namespace runlens {
namespace {

constexpr std::string_view kManStart = R"(.nh
.ad l
.SH NAME
runlens \- what runs where on Kubernetes, Kueue and Nomad, and why it waits or failed
.SH SYNOPSIS
.B runlens
[COMMAND] [FLAGS]
.br
.B kubectl runlens
[COMMAND] [FLAGS]
.SH DESCRIPTION
runlens only reads.
It uses the kubeconfig and NOMAD_ADDR that you have; without a cluster, try
.BR "runlens \-\-demo" .
Flags can stand before or after the command.
Data goes to standard output, and warnings to standard error.
.SH COMMANDS
)";

constexpr std::string_view kManSettings = R"(.SH SETTINGS
Each setting is a flag, a variable and a key of the settings file, in that order of precedence:
\-\-log\-store, RUNLENS_LOG_STORE and log\-store.
One that names no commands is for all.
)";

constexpr std::string_view kManEnd = R"(.SH FILES
.TP
.I ~/.config/runlens/config.yaml
The settings, in YAML.
$XDG_CONFIG_HOME moves it.
.SH SEE ALSO
.BR kubectl (1),
and the manual in share/doc/runlens under the prefix of the installation.
)";

constexpr std::pair<ExitCode, std::string_view> kExitMeanings[] = {
    {ExitCode::kAnswered, "Answered, even if only in part. watch and check: succeeded. fit: would start."},
    {ExitCode::kFailed, "watch: failed. check: did not pass. fit: would never start."},
    {ExitCode::kBadUsage, "Bad usage, no source, unreadable input, or an unknown or ambiguous run."},
    {ExitCode::kReverted, "watch: failed, and was reverted to a version that works."},
    {ExitCode::kNoAnswer, "The source could not be read. fit: the outcome is unknown."},
    {ExitCode::kCancelled, "watch: cancelled, superseded or deleted."},
    {ExitCode::kTimedOut, "watch: still unfinished at --timeout. fit: would wait."},
    {ExitCode::kInterrupted, "watch: interrupted before its verdict."},
};

// One line of text, in which nothing is a request and a flag can be copied.
std::string Roff(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    if (c == '\\') {
      line += "\\e";
    } else {
      line.append(c == '-' ? "\\" : "").push_back(c);
    }
  }
  return line + "\n";
}

std::string ManEntry(std::string_view name, std::string_view help) { return ".TP\n.B " + Roff(name) + Roff(help); }

std::string CommandEntries(const Program& program) {
  std::string text;
  for (const Command* command : program.commands) {
    text += ".SS " + Roff(UsageOf(*command)) + Roff(command->help);
    if (command->formats.size() > 1) text += Roff(fmt::format("Formats for -o: {}.", Join(command->formats, ", ")));
    for (const Option& option : command->options) text += ManEntry(Spelling(option), option.help);
  }
  return text;
}

std::string SettingEntries(const Program& program) {
  std::vector<std::pair<Option, std::vector<std::string_view>>> settings;
  for (const Command* command : program.commands) {
    for (const Option& option : program.shared_options(*command)) {
      auto known = std::ranges::find(settings, option.key, [](const auto& setting) { return setting.first.key; });
      if (known == settings.end()) known = settings.insert(known, {option, {}});
      known->second.push_back(command->name);
    }
  }
  std::string text;
  for (const auto& [option, commands] : settings) {
    text += ManEntry(Spelling(option), option.help);
    if (commands.size() < program.commands.size()) text += Roff(fmt::format("For {}.", Join(commands, ", ")));
  }
  return text;
}

}  // namespace

std::string ManPage(const Program& program, std::string_view version) {
  std::string page = fmt::format(".TH RUNLENS 1 \"\" \"runlens {}\" \"User Commands\"\n{}{}{}{}.SH EXIT STATUS\n",
                                 version, kManStart, CommandEntries(program), kManSettings, SettingEntries(program));
  for (const auto& [code, meaning] : kExitMeanings) page += ManEntry(std::to_string(static_cast<int>(code)), meaning);
  return page.append(kManEnd);
}

}  // namespace runlens
