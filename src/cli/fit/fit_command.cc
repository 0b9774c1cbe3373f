#include <algorithm>
#include <utility>
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/start_words.h"
#include "cli/table.h"
#include "operations/table.h"
#include "sources/manifests/manifest_reader.h"

namespace runlens {

namespace {

struct OutcomeStyle {
  std::string_view outcome;
  Colour colour;
  ExitCode exit_code;
};

// From best to worst.
constexpr OutcomeStyle kOutcomeStyles[] = {
    {"starts", Colour::kGreen, ExitCode::kAnswered}, {"preempts", Colour::kGreen, ExitCode::kAnswered},
    {"waits", Colour::kYellow, ExitCode::kTimedOut}, {"unknown", Colour::kMagenta, ExitCode::kNoAnswer},
    {"never", Colour::kRed, ExitCode::kFailed},
};

// One that a newer server has made up counts as unknown.
const OutcomeStyle* StyleOf(const Json& result) {
  const auto* style = std::ranges::find(kOutcomeStyles, result["outcome"].string(), &OutcomeStyle::outcome);
  return style != std::end(kOutcomeStyles)
             ? style
             : std::ranges::find(kOutcomeStyles, ExitCode::kNoAnswer, &OutcomeStyle::exit_code);
}

void PrintFitResult(const Json& result, Time now, bool is_wide, Output& out) {
  std::vector<std::pair<std::string, std::string>> lines;
  const auto add = [&](std::string label, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) lines.emplace_back(std::exchange(label, ""), text);
  };
  if (const Json& start = result["expected_start"]; !start.is_null()) add("Expected start", {StartInWords(start, now)});
  for (const Json& evidence : result["evidence"].items()) add(evidence["label"].string(), {evidence["text"].string()});
  if (result["victims"].items().size() > 3 || is_wide) add("Preempts", StringsOf(result["victims"]));
  for (const Json& set : is_wide ? result["pod_sets"].items() : Json::Array()) {
    std::vector<std::string> flavors;
    for (const auto& [resource, flavor] : set["flavors"].members()) flavors.push_back(resource + "=" + flavor.string());
    add("Flavors", {fmt::format("{}: {}", set["name"].string(), Join(flavors, ", "))});
  }
  std::vector<std::string> steps = StringsOf(result["next_steps"]);
  const auto advice = steps.begin() + std::min(std::ssize(result["changes"].items()), std::ssize(steps));
  add("To start now", {steps.begin(), advice});
  add("Next", {advice, steps.end()});
  std::vector<std::string> unknowns = StringsOf(result["unknowns"]);
  std::erase_if(unknowns,
                [&](const std::string& text) { return ContainsIgnoringCase(result["summary"].string(), text); });
  add("Not known", unknowns);
  std::vector<std::string> elsewhere;
  for (const Json& other : result["elsewhere"].items()) {
    const Json& start = other["expected_start"];
    elsewhere.push_back(SummaryWithCluster(other) +
                        (start.is_null() ? "" : " Expected start: " + StartInWords(start, now)));
  }
  add("Elsewhere", elsewhere);

  out.Write(out.Paint(SummaryWithCluster(result), StyleOf(result)->colour) + "\n");
  std::size_t width = 0;
  for (const auto& [label, text] : lines) width = std::max(width, label.size() + 3);
  for (const auto& [label, text] : lines)
    out.Write(fmt::format("  {}{}\n", out.Paint(Printable(fmt::format("{:{}}", label, width)), Colour::kDim),
                          Printable(text)));
}

std::vector<std::string> FitCsvFields(const Json& result) {
  return {result["run_id"].string(),        result["outcome"].string(), PlainText(result["admitted"]),
          PlainText(result["schedulable"]), result["cause"].string(),   Join(StringsOf(result["victims"]), " "),
          result["summary"].string()};
}

// The files are read here, so that an error has their names and lines, and no env value leaves the process.
Result<std::string> ReadTrimmedManifests(const Invocation& invocation) {
  const std::vector<std::string_view> paths = invocation.arguments().GetAll("file");
  if (std::ranges::count(paths, "-") + std::ranges::count(invocation.settings().GetAll("from"), "-") > 1)
    return Fail(Code::kInvalid, "standard input can be read only once");
  ManifestReader reader;
  for (const std::string_view path : paths) RETURN_IF_ERROR(reader.AddPath(std::string(path)));
  std::string trimmed = reader.trimmed();
  RETURN_IF_ERROR(std::move(reader).Finish());
  return trimmed;
}

Result<ExitCode> ShowFit(Invocation& invocation) {
  const Result<std::string> manifests = ReadTrimmedManifests(invocation);
  RETURN_IF_ERROR(manifests);
  Arguments arguments = invocation.ArgumentsFor(FitOperation().parameters);
  arguments.Add(FitOperation().body, *manifests);
  const Result<Reply> reply = invocation.Ask(FitOperation(), std::move(arguments));
  RETURN_IF_ERROR(reply);
  const Result<Json> answer = ReadReply(**reply);
  RETURN_IF_ERROR(answer);

  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  if (IsDocumentFormat(format)) RETURN_IF_ERROR(PrintDocument(*StreamOf(answer->Dump()), "results", format, out));
  CsvPrinter csv("run_id,outcome,admitted,schedulable,cause,victims,summary", out);
  const OutcomeStyle* worst = kOutcomeStyles;
  for (const Json& result : (*answer)["results"].items()) {
    worst = std::max(worst, StyleOf(result));
    if (format == "table" || format == "wide") PrintFitResult(result, ObservedAt(*answer), format == "wide", out);
    if (format == "csv") csv.Add(result, FitCsvFields(result));
    if (format == "name") out.Write(Printable(result["run_id"].string()) + "\n");
  }
  if (format == "csv") csv.Finish(*answer);
  RETURN_IF_ERROR(WarnOfErrors(*answer, out));
  // It may yet start in a cluster that has not answered.
  const auto is_unread = [](const Json& cluster) {
    return cluster["state"].string() == "unavailable" || cluster["state"].string() == "loading";
  };
  if (worst->exit_code == ExitCode::kFailed && std::ranges::any_of((*answer)["clusters"].items(), is_unread))
    return ExitCode::kNoAnswer;
  return worst->exit_code;
}

}  // namespace

const Command& FitCommand() {
  static const Command kCommand{
      .name = "fit",
      .help =
          "Say what would happen if you submitted a manifest: whether and when it would start, and what it would "
          "preempt.",
      .options = {{"file", "-f,--filename", "FILE",
                   "A manifest, a folder of them, or - for standard input. Can be repeated.", Option::Takes::kOneEach,
                   true}},
      .formats = AllFormats(),
      .run = ShowFit,
  };
  return kCommand;
}

}  // namespace runlens
