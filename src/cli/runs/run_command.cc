#include <algorithm>
#include <cmath>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/start_words.h"
#include "cli/table.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::size_t kMostPodsShown = 32;
constexpr std::size_t kMostMomentsShown = 20;

Time TimeOfSeconds(const Json& seconds) { return FromUnixSeconds(std::llround(seconds.number())); }

std::string DescribePodCounts(const Json& counts, bool is_over) {
  std::string text = fmt::format("{} running", counts["running"].integer());
  if (!is_over && counts["wanted"].integer() > 0) text += fmt::format(" of {} wanted", counts["wanted"].integer());
  text += fmt::format(", {} in all", counts["total"].integer());
  if (counts["restarts"].integer() > 0) text += "; " + Count(counts["restarts"].integer(), "restart");
  return text;
}

std::string DescribeGpusOfRun(const Json& run) {
  const Json& gpus = run["gpus"];
  if (gpus["requested"].integer() == 0 && gpus["held"].integer() == 0) return "";
  const Json& utilization = run["gpu_use"]["utilization"];
  return fmt::format("{} requested, {} held{}", gpus["requested"].integer(), gpus["held"].integer(),
                     utilization.is_null() ? "" : fmt::format(", at {:.0f}% utilization", utilization.number() * 100));
}

std::string DescribeQueueOfRun(const Json& queue) {
  const Json& position = queue["position"];
  return QueueCell(queue) + (position.is_null() ? "" : fmt::format(", {} in line", Ordinal(position.integer())));
}

std::string DescribeStep(const Json& progress, Time now) {
  if (progress.is_null()) return "";
  std::string text =
      fmt::format("{} {}", progress["unit"].string() == "epochs" ? "epoch" : "step", progress["step"].integer());
  if (!progress["total"].is_null()) text += fmt::format(" of {}", progress["total"].integer());
  const Time end = TimeOfSeconds(progress["expected_end"]);
  return end > now ? fmt::format("{}, ends in about {}", text, FormatRoughly(end - now)) : text;
}

void PrintRunFacts(const Json& run, Time now, Output& out) {
  const auto ago = [&](const Json& at) {
    return at.is_null() ? "" : fmt::format("{} ({} ago)", PlainTime(at), FormatAge(now - TimeOfSeconds(at)));
  };
  const std::pair<std::string_view, std::string> facts[] = {
      {"Cluster", run["cluster"].string()},
      {"Cause", run["cause"].string()},
      {"Error", run["error"].string()},
      {"Submitter", run["submitter"].string()},
      {"Created", ago(run["created_at"])},
      {"Deleted", ago(run["deleted_at"])},
      {"Queue", DescribeQueueOfRun(run["queue"])},
      {"Expected start", run["expected_start"].is_null() ? "" : StartInWords(run["expected_start"], now)},
      {"GPUs", DescribeGpusOfRun(run)},
      {"Progress", DescribeStep(run["progress"], now)},
      {"Pods", DescribePodCounts(run["pod_counts"], run["final"].boolean())},
      {"Nodes", ListInWords(StringsOf(run["nodes"]), 8)},
  };
  for (const auto& [label, text] : facts) {
    if (!text.empty()) out.Write(out.Paint(fmt::format("  {:<17}", label), Colour::kDim) + Printable(text) + "\n");
  }
}

void PrintRunPods(const Json& run, bool is_wide, Output& out) {
  std::vector<const Json*> pods;
  for (const Json& pod : run["pods"].items()) pods.push_back(&pod);
  if (pods.empty()) return;
  const std::size_t total = pods.size();
  if (!is_wide && total > kMostPodsShown) {
    std::ranges::stable_partition(pods, [](const Json* pod) { return !(*pod)["problem"].is_null(); });
    pods.resize(kMostPodsShown);
  }
  Table table({"RANK", "ROLE", "POD", "NODE", "PHASE", "ATTEMPT", "RESTARTS", "PROBLEM"});
  for (const Json* each : pods) {
    const Json& pod = *each;
    const bool is_current = pod["current"].boolean();
    table.Add({PlainText(pod["rank"]), pod["role"].string(), pod["name"].string(), pod["node"].string(),
               pod["phase"].string(),
               Cell(is_current ? "latest" : "earlier", is_current ? Colour::kNone : Colour::kDim),
               PlainText(pod["restarts"]), Cell(pod["problem"].string(), Colour::kYellow)});
  }
  out.Write("\n");
  table.Print(out);
  if (pods.size() < total)
    out.Write(
        fmt::format("These are {} of {} pods, those with problems first. -o wide shows all.\n", pods.size(), total));
}

void PrintRunVersions(const Json& versions, Time now, Output& out) {
  if (versions.items().empty()) return;
  Table table({"VERSION", "AGE", "PODS", "READY", "FAILING"});
  for (const Json& version : versions.items()) {
    const Json& created = version["created_at"];
    table.Add({version["name"].string(), created.is_null() ? "" : FormatAge(now - TimeOfSeconds(created)),
               PlainText(version["pods"]), PlainText(version["ready"]), PlainText(version["failing"])});
  }
  out.Write("\n");
  table.Print(out);
}

void PrintRunTimeline(const Json::Array& moments, bool is_wide, Output& out) {
  if (moments.empty()) return;
  const std::size_t left_out = is_wide ? 0 : moments.size() - std::min(moments.size(), kMostMomentsShown);
  Table table({"TIME", "AFTER", "EVENT", "DETAIL"});
  for (const Json& moment : std::span(moments).subspan(left_out)) {
    const Duration after = TimeOfSeconds(moment["at"]) - TimeOfSeconds(moments.front()["at"]);
    table.Add({PlainTime(moment["at"]), FormatAge(after), moment["event"].string(), moment["detail"].string()});
  }
  out.Write("\n");
  table.Print(out);
  if (left_out > 0)
    out.Write(
        fmt::format("These are the last {} of {} events. -o wide shows all.\n", kMostMomentsShown, moments.size()));
}

void PrintRun(const Json& run, bool is_wide, Output& out) {
  const Time now = ObservedAt(run);
  const std::string& lifecycle = run["lifecycle"].string();
  out.Write(out.Paint(Printable(run["run_id"].string()), Colour::kBold) + "  " +
            out.Paint(Printable(lifecycle), ColourOfLifecycle(lifecycle)) + "  " + Printable(run["summary"].string()) +
            "\n");
  PrintRunFacts(run, now, out);
  PrintRunPods(run, is_wide, out);
  PrintRunVersions(run["versions"], now, out);
  PrintRunTimeline(run["timeline"].items(), is_wide, out);
}

void PrintPodsAsCsv(const Json& run, Output& out) {
  const std::vector<std::string> columns = {"name", "rank", "role", "node", "phase", "current", "restarts", "problem"};
  out.Write(CsvLine(columns));
  for (const Json& pod : run["pods"].items()) {
    std::vector<std::string> fields(columns.size());
    std::ranges::transform(columns, fields.begin(), [&](const std::string& column) { return PlainText(pod[column]); });
    out.Write(CsvLine(fields));
  }
}

Result<ExitCode> ShowRun(Invocation& invocation) {
  const Result<Reply> reply = invocation.Ask(RunOperation(), invocation.ArgumentsFor(RunOperation().parameters));
  RETURN_IF_ERROR(reply);
  const std::string_view format = invocation.format();
  Output& out = invocation.out();
  const Result<Json> run = IsDocumentFormat(format) ? PrintDocument(**reply, "pods", format, out) : ReadReply(**reply);
  RETURN_IF_ERROR(run);
  if (format == "table" || format == "wide") PrintRun(*run, format == "wide", out);
  if (format == "csv") PrintPodsAsCsv(*run, out);
  if (format == "name") out.Write(Printable((*run)["run_id"].string()) + "\n");
  RETURN_IF_ERROR(WarnOfErrors(*run, out));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& RunCommand() {
  static const Command kCommand{
      .name = "run",
      .help = "Show one run: its pods, ranks, nodes, attempts and timeline.",
      .options = OptionsOf(RunOperation().parameters),
      .formats = AllFormats(),
      .works_from_history = true,
      .run = ShowRun,
  };
  return kCommand;
}

}  // namespace runlens
