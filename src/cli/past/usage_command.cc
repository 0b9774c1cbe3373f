#include <algorithm>
#include <cctype>

#include <span>
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "cli/cluster_column.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/past/past_notes.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "operations/table.h"

namespace runlens {
namespace {

constexpr std::string_view kUsageFigures[] = {"gpu_hours",     "failed_gpu_hours",   "preempted_gpu_hours",
                                              "waiting_hours", "measured_gpu_hours", "idle_gpu_hours"};
constexpr std::size_t kFiguresOfTime = 4;  // Those that need no GPU metrics.

// A line of output: a row of the reply or, with a step, one point of its series.
struct UsageLine {
  const Json* row;
  const Json* figures;
};

std::vector<UsageLine> UsageLinesOf(const Json::Array& rows) {
  std::vector<UsageLine> lines;
  for (const Json& row : rows) {
    if (row["series"].items().empty()) lines.push_back({&row, &row});
    for (const Json& point : row["series"].items()) {
      if (point["gpu_hours"].number() > 0 || point["waiting_hours"].number() > 0) lines.push_back({&row, &point});
    }
  }
  return lines;
}

std::string HoursCell(const Json& hours) {
  if (hours.number() == 0) return "";
  return hours.number() < 0.005 ? "<0.01" : fmt::format("{:.2f}", hours.number());
}

void PrintUsageTotal(const Json& reply, Output& out) {
  const Json& total = reply["total"];
  out.Write(fmt::format("From {} to {}{}: {:.2f} GPU-hours, of which {:.2f} failed and {:.2f} were preempted.\n",
                        PlainTime(reply["since"]), PlainTime(reply["until"]), InNamespaceOf(reply),
                        total["gpu_hours"].number(), total["failed_gpu_hours"].number(),
                        total["preempted_gpu_hours"].number()));
  if (total["measured_gpu_hours"].number() == 0) return;
  out.Write(fmt::format("Of the {:.2f} that had GPU metrics, {:.2f} were idle.\n", total["measured_gpu_hours"].number(),
                        total["idle_gpu_hours"].number()));
}

void PrintUsageTable(const Json::Array& rows, const Json& reply, bool is_wide, Output& out) {
  const std::string& by = reply["by"].string();
  std::string heading = Printable(Contains(by, ":") ? After(by, ":") : by);
  std::ranges::transform(heading, heading.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  const bool has_steps = !reply["step"].is_null();
  const bool has_uids = is_wide && by == "run";
  std::vector<std::string_view> headings{heading, "GPU-HOURS", "FAILED", "PREEMPTED", "HOURS WAITED"};
  if (has_steps) headings.insert(headings.begin() + 1, "FROM");
  const bool has_idle = reply["total"]["measured_gpu_hours"].number() > 0;
  if (has_idle) headings.emplace_back("IDLE");
  if (has_uids) headings.emplace_back("UID");
  Table table(headings);
  for (const auto& [row, figures] : UsageLinesOf(rows)) {
    Row cells{(*row)["key"].is_null() ? Cell("(none)", Colour::kDim) : Cell((*row)["key"].string())};
    if (has_steps) cells.emplace_back(PlainTime((*figures)["at"]));
    for (const std::string_view name : std::span(kUsageFigures).first(kFiguresOfTime))
      cells.emplace_back(HoursCell((*figures)[name]));
    if (has_idle)
      cells.emplace_back((*figures)["measured_gpu_hours"].number() == 0 ? "?"
                                                                        : HoursCell((*figures)["idle_gpu_hours"]));
    if (has_uids) cells.emplace_back((*row)["uid"].string());
    table.Add(std::move(cells), ClusterCell(*row));
  }
  if (!rows.empty()) table.Print(out);
  PrintUsageTotal(reply, out);
}

// Those of the window or, for a point of a series, of the part of its step that is in the window.
std::vector<std::string> EndsOfLine(const Json& figures, const Json& reply) {
  std::int64_t since = reply["since"].integer();
  std::int64_t until = reply["until"].integer();
  if (const Json& at = figures["at"]; !at.is_null()) {
    since = std::max(since, at.integer());
    until = std::min(until, at.integer() + reply["step"].integer());
  }
  return {FormatRfc3339(FromUnixSeconds(since)), FormatRfc3339(FromUnixSeconds(until))};
}

void PrintUsageCsv(const Json::Array& rows, const Json& reply, Output& out) {
  const auto write = [&](std::string key, std::string uid, std::string from, std::vector<std::string> figures) {
    // The figures of GPU metrics came later, so they follow the UID.
    if (reply["by"].string() == "run") figures.insert(figures.begin() + kFiguresOfTime, std::move(uid));
    if (!reply["step"].is_null()) figures.insert(figures.begin(), std::move(from));
    figures.insert(figures.begin(), std::move(key));
    out.Write(CsvLine(figures));
  };
  std::vector<std::string> headings(std::begin(kUsageFigures), std::end(kUsageFigures));
  headings.insert(headings.end(), {"since", "until"});
  write(reply["by"].string(), "uid", "from", std::move(headings));
  for (const auto& [row, figures] : UsageLinesOf(rows)) {
    std::vector<std::string> hours;
    for (const std::string_view name : kUsageFigures) hours.push_back(fmt::format("{:.6f}", (*figures)[name].number()));
    for (std::string& end : EndsOfLine(*figures, reply)) hours.push_back(std::move(end));
    write((*row)["key"].string(), (*row)["uid"].string(), PlainTime((*figures)["at"]), std::move(hours));
  }
}

Result<Json> PrintUsage(ByteStream& reply, std::string_view format, Output& out) {
  if (IsDocumentFormat(format)) return PrintDocument(reply, "rows", format, out);
  Json::Array rows;
  Result<Json> rest = ReadRows(reply, "rows", [&](const Json& row) { rows.push_back(row); });
  RETURN_IF_ERROR(rest);
  if (format == "csv") PrintUsageCsv(rows, *rest, out);
  if (format == "table" || format == "wide") PrintUsageTable(rows, *rest, format == "wide", out);
  for (const Json& row : rows) {
    if (format == "name" && !row["key"].is_null()) out.Write(Printable(row["key"].string()) + "\n");
  }
  return rest;
}

Result<ExitCode> ShowUsage(Invocation& invocation) {
  Arguments arguments = invocation.ArgumentsFor(UsageOperation().parameters);
  if (!arguments.Has("limit")) arguments.Add("limit", "0");
  const Result<Reply> reply = invocation.Ask(UsageOperation(), arguments);
  RETURN_IF_ERROR(reply);
  const Result<Json> rest = PrintUsage(**reply, invocation.format(), invocation.out());
  RETURN_IF_ERROR(rest);
  RETURN_IF_ERROR(WarnOfErrorsAndGaps(*rest, invocation.out()));
  return ExitCode::kAnswered;
}

}  // namespace

const Command& UsageCommand() {
  static const Command kCommand{
      .name = "usage",
      .help = "Sum GPU-hours and waiting time, with the part lost to failures, preemption and idleness.",
      .options = OptionsOf(UsageOperation().parameters),
      .formats = AllFormats(),
      .defaults_to_all_namespaces = true,
      .works_from_history = true,
      .run = ShowUsage,
  };
  return kCommand;
}

}  // namespace runlens
