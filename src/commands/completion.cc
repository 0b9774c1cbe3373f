#include "commands/completion.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <utility>

#include "app/settings.h"
#include "app/wiring.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/invocation.h"
#include "cli/partial_line.h"
#include "cli/replies.h"
#include "clients/kubernetes/kubeconfig_files.h"
#include "commands/commands.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::chrono::seconds kLongestTab{5};
constexpr std::string_view kNoFiles = ":4\n";

using Candidates = std::map<std::string, std::string>;  // Each with its help.

// A Tab must give the prompt back, whatever the cluster or a credential plugin does.
void GiveUpAfter(Duration limit) {
  std::signal(SIGALRM,
              [](int /*signal*/) { _exit(write(STDOUT_FILENO, kNoFiles.data(), kNoFiles.size()) < 0 ? 1 : 0); });
  alarm(static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(limit).count()));
}

// Asks the source that the line names, as its command would.
Result<void> ForEachRowOf(const PartialLine& line, const Operation& operation, Arguments arguments,
                          std::string_view list, const std::function<void(const Json&)>& on_row) {
  Arguments flags;
  const std::vector<Option> settable = SettingOptions(*line.command);
  for (const auto& [key, value] : line.given.values()) {
    if (std::ranges::count(settable, key, &Option::key) > 0) flags.Add(key, value);
  }
  if (line.option->key == "namespace") flags.Add("all-namespaces", "true");
  const Result<Arguments> settings = ResolveSettings(flags);
  RETURN_IF_ERROR(settings);
  const Duration patience = DurationSetting(*settings, "request-timeout", kLongestTab).value_or(kLongestTab);
  if (patience > Duration::zero()) GiveUpAfter(patience);
  Result<Invocation::Wiring> wiring = Wire(*line.command, *settings);
  RETURN_IF_ERROR(wiring);
  Invocation invocation(std::move(arguments), *settings, "", *std::move(wiring));
  const Result<Reply> reply = invocation.Ask(operation, invocation.ArgumentsFor(operation.parameters));
  RETURN_IF_ERROR(reply);
  RETURN_IF_ERROR(ReadRows(**reply, list, on_row));
  return {};
}

Candidates FieldOfRows(const PartialLine& line, const Operation& operation, std::string_view list,
                       std::string_view field = "name") {
  Candidates found;
  const Arguments all({{"limit", "0"}, {"run_id", std::string(line.given.Get("run_id"))}});
  ForEachRowOf(line, operation, all, list, [&](const Json& row) { found[row[field].string()]; });
  return found;
}

// A name that several runs have would be refused, so each of those is offered as namespace/kind/name too.
Candidates RunCandidates(const PartialLine& line) {
  Candidates found;
  std::map<std::string, Candidates> ids_by_name;
  ForEachRowOf(line, RunsOperation(), Arguments(Arguments::Values{{"limit", "0"}}), "runs", [&](const Json& run) {
    const std::string help = fmt::format("{}: {}", run["lifecycle"].string(), run["summary"].string());
    ids_by_name[run["name"].string()][run["run_id"].string()] = help;
    found[run["name"].string()] = help;
  });
  for (auto& [name, ids] : ids_by_name) {
    if (ids.size() > 1) found[name] = fmt::format("{} runs have this name", ids.size());
    if (ids.size() > 1 || Contains(line.prefix, "/")) found.merge(ids);
  }
  return found;
}

Candidates FixedValues(const PartialLine& line) {
  const std::string_view key = line.option->key;
  Candidates found;
  if (key == "shell") {
    for (const EmbeddedFile& script : CompletionScripts().List()) found[std::string(After(script.path, "."))];
  } else if (key == "output") {
    for (const std::string_view format : line.command->formats) found[std::string(format)];
  } else if (key == "context") {
    const Kubeconfig config = Kubeconfig::Load(std::string(line.given.Get("kubeconfig"))).value_or(Kubeconfig());
    for (const auto& context : config.contexts) found[context.first];
  } else if (const Operation* operation = FindOperation(line.command->name)) {
    const auto parameter = std::ranges::find(operation->parameters, key, &Parameter::name);
    if (parameter == operation->parameters.end()) return found;
    for (const std::string_view choice : parameter->choices) found[std::string(choice)];
  }
  return found;
}

Candidates ValueCandidates(const PartialLine& line) {
  const std::string_view key = line.option->key;
  const std::string_view named = key == "name" ? line.command->name : "";
  if (line.option->value == "RUN") return RunCandidates(line);
  if (key == "namespace") return FieldOfRows(line, RunsOperation(), "runs", "namespace");
  if (key == "pod") return FieldOfRows(line, RunOperation(), "pods");
  if (key == "node" || named == "nodes") return FieldOfRows(line, NodesOperation(), "nodes");
  if (key == "queue" || named == "queues") return FieldOfRows(line, QueuesOperation(), "cluster_queues");
  return FixedValues(line);
}

Candidates CandidatesFor(const PartialLine& line) {
  if (line.option) return ValueCandidates(line);
  Candidates found;
  if (line.prefix.starts_with('-')) {
    found["--help"] = "Show this command's help.";
    for (const Option& option : line.options) {
      for (const std::string_view flag : Split(option.flags, ',')) found[std::string(flag)] = option.help;
    }
  } else if (!line.names_command) {
    for (const Command* command : Commands()) found[std::string(command->name)] = command->help;
  }
  return found;
}

bool TakesFile(const Option& option) {
  return Contains(option.value, "FILE") || option.value == "PATH" || option.value == "DIR";
}

}  // namespace

std::string CompleteWords(std::vector<std::string> words) {
  const Result<PartialLine> line = ReadPartialLine({Commands(), SettingOptions}, std::move(words));
  if (!line) return std::string(kNoFiles);
  if (line->option && TakesFile(*line->option)) return ":0\n";
  GiveUpAfter(kLongestTab);
  std::string text;
  for (const auto& [word, help] : CandidatesFor(*line)) {
    // bash would put a name such as "$(...)" on the command line as it is.
    if (!word.starts_with(line->prefix) || word.starts_with(':') || ShellWord(word) != word) continue;
    text += fmt::format("{}{}{}\n", word, help.empty() ? "" : "\t", Printable(help));
  }
  alarm(0);
  return text.append(kNoFiles);
}

}  // namespace runlens
