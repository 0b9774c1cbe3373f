#include "cli/runs/why_printer.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/cluster_column.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/start_words.h"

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
  bool is_step = false;
};

// Whether runlens needs this setting again to read the same source. A URL that has a password is left for the user.
bool NamesOwnSource(std::string_view key, std::string_view value, bool is_remote) {
  constexpr std::string_view kSourceSettings[] = {
      "demo", "from", "remote", "remote-kube-token", "remote-token-file", "remote-ca-file", "openrl-namespace"};
  if (key == "history") return !Contains(value, "://");
  if (key == "gpu-metrics" || key == "openrl" || key.starts_with("prometheus-"))
    return !is_remote && !Contains(value, "@");
  return std::ranges::count(kSourceSettings, key) > 0 && value != "-";
}

// A pasted command must go to the source that this answer came from.
// One of several clusters has put its own context into the command.
std::string WithSource(const Json& step, const Arguments& settings, bool has_context) {
  constexpr std::string_view kSwitches[] = {"demo", "remote-kube-token", "prometheus-google"};
  std::string command = step["text"].string();
  const bool is_own = step["program"].string() == "runlens";
  if (!is_own && step["program"].string() != "kubectl") return command;
  const bool names_its_sources = is_own && command.ends_with(" --all-contexts");
  for (const auto& [key, value] : settings.values()) {
    if (names_its_sources && (key == "context" || key == "from" || key == "history" || key.starts_with("remote")))
      continue;
    const bool is_shared =
        (key == "context" && !has_context) || key == "kubeconfig" || key == "as" || key == "as-group";
    if (!is_shared && !(is_own && NamesOwnSource(key, value, settings.Has("remote")))) continue;
    command += " --" + key;
    if (std::ranges::count(kSwitches, key) == 0) command += " " + ShellWord(value);
  }
  return command;
}

std::vector<Item> ItemsOf(const Json& why, Time now, const Arguments& settings, bool is_wide) {
  const Json::Array& steps = why["steps"].items();
  const std::size_t step_count = is_wide ? steps.size() : std::min(steps.size(), kMostSteps);
  std::vector<Item> items;
  if (const Json& start = why["expected_start"]; !start.is_null())
    items.push_back({"Expected start", StartInWords(start, now)});
  for (const Json& evidence : why["evidence"].items()) {
    if (!is_wide && 1 + items.size() + step_count >= kMostLines) break;
    items.push_back({evidence["label"].string(), evidence["text"].string(), evidence["source"].string() == "log"});
  }
  for (const Json& step : std::span(steps).first(step_count)) {
    items.push_back({&step == &steps.front() ? "Next" : "", WithSource(step, settings, why["cluster"].is_string()),
                     false, step["kind"].string() == "command", true});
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

void PrintItems(const std::vector<Item>& items, bool is_wide, Output& out) {
  std::size_t label_width = 0;
  for (const Item& item : items) label_width = std::max(label_width, DisplayWidth(Printable(item.label)) + 3);
  const std::size_t width =
      std::max<std::size_t>(out.width().value_or(is_wide ? SIZE_MAX : kWidthInAPipe), label_width + 24) - label_width -
      2;
  std::size_t spare_lines = is_wide ? SIZE_MAX : kMostLines - 1 - std::min(items.size(), kMostLines - 1);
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

// Its runs, and the answer for one of them. Of many groups, each has room only for its telling lines and its advice.
std::vector<Item> ItemsOfGroup(const Json& group, const Json& sweep, const Arguments& settings, bool is_wide) {
  constexpr std::size_t kMostItems = 6;
  std::vector<std::string> names = StringsOf(group["run_ids"]);
  if (!sweep["namespace"].is_null()) {
    for (std::string& name : names) name = After(After(name, "/"), "/");
  }
  std::vector<Item> items{{"Runs", ListInWords(names, is_wide ? SIZE_MAX : 6)}};
  const Json& example = group["example"];
  const bool is_well = group["cause"].is_null() && group["lifecycle"].string() != "placed";
  if (is_well && example["evidence"].items().empty()) return items;
  if (names.size() == 1) items.clear();
  items.push_back({names.size() == 1 ? "Run" : "For example", example["summary"].string()});
  std::vector<Item> details = ItemsOf(example, ObservedAt(sweep), settings, is_wide);
  const auto steps = std::ranges::find(details, true, &Item::is_step);
  const auto room =
      static_cast<std::ptrdiff_t>(kMostItems - std::min<std::size_t>(details.end() - steps, kMostItems - 2));
  if (!is_wide && steps - details.begin() > room) details.erase(details.begin() + room, steps);
  items.insert(items.end(), details.begin(), details.end());
  return items;
}

}  // namespace

void PrintWhy(const Json& why, const Arguments& settings, bool is_wide, Output& out) {
  const std::vector<Item> items = ItemsOf(why, ObservedAt(why), settings, is_wide);
  const std::string summary = SummaryWithCluster(why);
  out.Write(out.Paint(summary, items.empty() ? ColourOfLifecycle(why["lifecycle"].string()) : Colour::kBold) + "\n");
  PrintItems(items, is_wide, out);
}

void PrintSweep(const Json& sweep, const Arguments& settings, bool is_wide, Output& out) {
  out.Write(out.Paint(Printable(sweep["summary"].string()), Colour::kBold) + "\n");
  for (const Json& group : sweep["groups"].items()) {
    out.Write("\n" + out.Paint(SummaryWithCluster(group), ColourOfLifecycle(group["lifecycle"].string())) + "\n");
    PrintItems(ItemsOfGroup(group, sweep, settings, is_wide), is_wide, out);
  }
}

}  // namespace runlens
