#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::size_t kMostLines = 15;
constexpr std::size_t kMostSteps = 5;
constexpr std::size_t kWidthInAPipe = 240;

struct Item {
  std::string label;
  std::string text;
  bool is_quote = false;
  bool is_command = false;  // Never cut or wrapped, so that it can be pasted.
};

// A pasted command must go to the source that this answer came from.
std::string WithSource(const Json& step, const Arguments& settings) {
  constexpr std::string_view kOwnSourceSettings[] = {"from", "remote", "remote-token-file", "remote-ca-file",
                                                     "openrl-namespace"};
  std::string command = step["text"].string();
  const bool is_own = step["program"].string() == "runlens";
  if (!is_own && step["program"].string() != "kubectl") return command;
  for (const auto& [key, value] : settings.values()) {
    const bool is_shared = key == "context" || key == "kubeconfig" || key == "as" || key == "as-group";
    if (is_own && (key == "demo" || key == "remote-kube-token")) command += " --" + key;
    if (is_shared || (is_own && std::ranges::count(kOwnSourceSettings, key) > 0 && value != "-"))
      command += fmt::format(" --{} {}", key, ShellWord(value));
    if (is_own && key == "history" && !Contains(value, "://")) command += " --history " + ShellWord(value);
    // A URL that has a password is left for the user to give again.
    if (is_own && key == "openrl" && !Contains(value, "@") && !settings.Has("remote")) {
      command += " --openrl " + ShellWord(value);
    }
  }
  return command;
}

std::vector<Item> ItemsOf(const Json& why, const Arguments& settings, bool is_wide) {
  const Json::Array& steps = why["steps"].items();
  const std::size_t step_count = is_wide ? steps.size() : std::min(steps.size(), kMostSteps);
  std::vector<Item> items;
  for (const Json& evidence : why["evidence"].items()) {
    if (!is_wide && 1 + items.size() + step_count >= kMostLines) break;
    items.push_back({evidence["label"].string(), evidence["text"].string(), evidence["source"].string() == "log"});
  }
  for (const Json& step : std::span(steps).first(step_count)) {
    items.push_back(
        {&step == &steps.front() ? "Next" : "", WithSource(step, settings), false, step["kind"].string() == "command"});
  }
  return items;
}

// At most `most` lines of `width` columns, broken between words; the last is cut.
std::vector<std::string> WrapText(std::string_view text, std::size_t width, std::size_t most) {
  std::vector<std::string> lines;
  while (lines.size() + 1 < most && DisplayWidth(text) > width) {
    const std::string_view start = CutAtCharacter(text, width);
    const std::size_t space = start.rfind(' ');
    const std::size_t end = space == std::string_view::npos || space < width / 2 ? start.size() : space;
    lines.emplace_back(text.substr(0, end));
    text = Trim(text.substr(end));
  }
  lines.push_back(FitToWidth(text, width));
  return lines;
}

void PrintWhy(const Json& why, const Arguments& settings, bool is_wide, Output& out) {
  const std::vector<Item> items = ItemsOf(why, settings, is_wide);
  const std::string summary = Printable(why["summary"].string());
  out.Write(out.Paint(summary, items.empty() ? ColourOfLifecycle(why["lifecycle"].string()) : Colour::kBold) + "\n");
  std::size_t label_width = 0;
  for (const Item& item : items) label_width = std::max(label_width, DisplayWidth(Printable(item.label)) + 3);
  const std::size_t width =
      std::max<std::size_t>(out.width().value_or(is_wide ? SIZE_MAX : kWidthInAPipe), label_width + 24) - label_width -
      2;
  std::size_t spare_lines = is_wide ? SIZE_MAX : kMostLines - 1 - items.size();
  for (const Item& item : items) {
    const std::string text = Printable(item.text);
    const std::size_t most = is_wide ? SIZE_MAX : 1 + std::min<std::size_t>(spare_lines, 2);
    const std::vector<std::string> lines =
        item.is_command ? std::vector{text} : WrapText(text, width - (item.is_quote ? 2 : 0), most);
    spare_lines -= lines.size() - 1;
    std::string label = Printable(item.label);
    for (const std::string& line : lines) {
      out.Write("  " + out.Paint(label, Colour::kDim) + std::string(label_width - DisplayWidth(label), ' '));
      out.Write((item.is_quote ? out.Paint("│ ", Colour::kRed) : "") +
                out.Paint(line, item.is_command ? Colour::kCyan : Colour::kNone) + "\n");
      label.clear();
    }
  }
}

Result<ExitCode> ShowWhy(Invocation& invocation) {
  const Result<Reply> reply = invocation.Ask(WhyOperation(), invocation.ArgumentsFor(WhyOperation().parameters));
  RETURN_IF_ERROR(reply);
  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  const Result<Json> why =
      IsDocumentFormat(format) ? PrintDocument(**reply, "evidence", format, out) : ReadReply(**reply);
  RETURN_IF_ERROR(why);
  if (format == "table" || format == "wide") PrintWhy(*why, invocation.settings(), format == "wide", out);
  if (format == "name") out.Write(Printable((*why)["run_id"].string()) + "\n");
  if (format == "csv") {
    out.Write("run_id,lifecycle,final,cause,culprit_kind,culprit,summary\n");
    out.Write(CsvLine({(*why)["run_id"].string(), (*why)["lifecycle"].string(), PlainText((*why)["final"]),
                       (*why)["cause"].string(), (*why)["culprit"]["kind"].string(), (*why)["culprit"]["name"].string(),
                       (*why)["summary"].string()}));
  }
  RETURN_IF_ERROR(WarnOfErrors(*why, out));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& WhyCommand() {
  static const Command kCommand{
      .name = "why",
      .help = "Say why a run waits or failed: the culprit, the evidence and what to do.",
      .options = OptionsOf(WhyOperation().parameters),
      .formats = AllFormats(),
      .works_from_history = true,
      .run = ShowWhy,
  };
  return kCommand;
}

}  // namespace runlens
