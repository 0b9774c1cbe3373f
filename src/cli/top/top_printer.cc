#include "cli/top/top_printer.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/cluster_column.h"
#include "cli/replies.h"
#include "cli/table.h"

namespace runlens {
namespace {

constexpr std::size_t kMostBars = 20;

// From 0 to 100%, with a dot where nothing is known.
std::string Sparkline(const Json& series) {
  constexpr std::string_view kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const Json::Array& values = series["utilization"].items();
  if (std::ranges::all_of(values, &Json::is_null)) return "";
  const std::size_t width = (values.size() + kMostBars - 1) / kMostBars;
  std::string line;
  for (std::size_t first = 0; first < values.size(); first += width) {
    double sum = 0;
    int known = 0;
    for (std::size_t i = first; i < std::min(first + width, values.size()); ++i) {
      sum += values[i].number();
      known += values[i].is_null() ? 0 : 1;
    }
    line += known == 0 ? "·" : kBars[std::lround(std::clamp(sum / known, 0.0, 1.0) * 7)];
  }
  return line;
}

std::string Figure(const Json& value, std::string_view unit, double scale = 1) {
  return value.is_null() ? "" : fmt::format("{:.0f}{}", value.number() * scale, unit);
}

std::string AgeOf(const Json& since, Time now) {
  return since.is_null() ? "" : FormatAge(now - FromUnixSeconds(since.integer()));
}

void AddUseCells(Row& row, const Json& use, const Json& series, Time now) {
  row.insert(row.end(), {Figure(use["utilization"], "%", 100),
                         {Sparkline(series), Colour::kCyan},
                         Figure(use["memory_bytes"], "Gi", 1.0 / (1 << 30)),
                         Figure(use["power_watts"], "W"),
                         {AgeOf(use["idle_since"], now), Colour::kYellow}});
}

std::string StepCell(const Json& progress) {
  if (progress["total"].is_null()) return PlainText(progress["step"]);
  return fmt::format("{}/{}", progress["step"].integer(), progress["total"].integer());
}

std::string EndCell(const Json& progress, Time now) {
  const Time end = FromUnixSeconds(std::llround(progress["expected_end"].number()));
  return end > now ? FormatRoughly(end - now) : "";
}

std::string TopTotals(const Json& top) {
  const Json::Array& runs = top["runs"].items();
  const std::string& ns = top["namespace"].string();
  if (runs.empty()) return Printable(ns.empty() ? "No run holds GPUs." : "No run holds GPUs in namespace " + ns + ".");
  const Json& totals = top["totals"];
  std::string line =
      fmt::format("{} with {}", Count(totals["runs"].integer(), "run"), Count(totals["gpus"].integer(), "GPU"));
  if (totals["measured"].integer() == 0) return line + ", whose use is not known.";
  if (totals["measured"].integer() < totals["gpus"].integer())
    line += fmt::format(", of which {} have metrics", totals["measured"].integer());
  return fmt::format("{}: {} utilization, {} idle now.", line, Figure(totals["utilization"], "%", 100),
                     totals["idle"].integer());
}

void PrintTopRuns(const Json& top, bool is_wide, Output& out) {
  const Time now = ObservedAt(top);
  std::vector<std::string_view> headings{"NAMESPACE", "NAME",  "GPUS", "UTIL", "LAST HOUR",
                                         "MEMORY",    "POWER", "IDLE", "STEP", "ENDS IN"};
  const bool has_submitters =
      std::ranges::any_of(top["runs"].items(), [](const Json& run) { return !run["submitter"].is_null(); });
  if (has_submitters) headings.emplace_back("SUBMITTER");
  if (is_wide) headings.insert(headings.end(), {"KIND", "STEPS/S", "CAUSE"});
  headings.emplace_back("PROBLEM");
  Table table(headings);
  for (const Json& run : top["runs"].items()) {
    Row row{run["namespace"].string(), run["name"].string(), PlainText(run["gpus"]["held"])};
    AddUseCells(row, run["gpu_use"], run["series"], now);
    row.insert(row.end(), {StepCell(run["progress"]), EndCell(run["progress"], now)});
    if (has_submitters) row.emplace_back(run["submitter"].string());
    const Json& pace = run["progress"]["steps_per_second"];
    if (is_wide)
      row.insert(row.end(), {run["kind"].string(), pace.is_null() ? "" : fmt::format("{:.3g}", pace.number()),
                             run["cause"].string()});
    const bool is_well = run["cause"].is_null() && run["lifecycle"].string() == "active";
    row.emplace_back(is_well ? "" : run["summary"].string(), is_well ? Colour::kNone : Colour::kYellow);
    table.Add(std::move(row), ClusterCell(run));
  }
  if (!top["runs"].items().empty()) table.Print(out);
  out.Write(TopTotals(top) + "\n");
}

std::string DeviceName(const Json& device) {
  return device["index"].string() + (device["slice"].is_null() ? "" : "/" + device["slice"].string());
}

void PrintTopDevices(const Json& run, Time now, bool is_wide, Output& out) {
  std::string heading = fmt::format("{}: {}", run["run_id"].string(), run["summary"].string());
  if (const std::optional<Cell> cluster = ClusterCell(run)) heading = fmt::format("In {}: {}", cluster->text, heading);
  if (!run["progress"].is_null()) heading += "; step " + StepCell(run["progress"]);
  if (const std::string end = EndCell(run["progress"], now); !end.empty()) heading += ", ends in " + end;
  out.Write(out.Paint(Printable(heading), run["cause"].is_null() ? Colour::kBold : Colour::kYellow) + "\n");
  std::vector<std::string_view> headings{"RANK",   "POD",   "NODE", "GPU",   "UTIL", "LAST HOUR",
                                         "MEMORY", "POWER", "IDLE", "CLOCK", "TEMP"};
  if (is_wide) headings.insert(headings.end(), {"MODEL", "UUID"});
  headings.emplace_back("PROBLEM");
  Table table(headings);
  for (const Json& device : run["devices"].items()) {
    Row row{PlainText(device["rank"]), device["pod"].string(), device["node"].string(), DeviceName(device)};
    AddUseCells(row, device, device["series"], now);
    row.insert(row.end(), {Figure(device["clock_mhz"], "MHz"), Figure(device["temperature_celsius"], "C")});
    if (is_wide) row.insert(row.end(), {device["model"].string(), device["uuid"].string()});
    std::vector<std::string> problems;
    if (device["throttled"].boolean()) problems.emplace_back("throttled");
    if (!device["xid"].is_null()) problems.push_back("Xid " + PlainText(device["xid"]));
    row.emplace_back(Join(problems, ", "), problems.empty() ? Colour::kNone : Colour::kYellow);
    table.Add(std::move(row));
  }
  if (!run["devices"].items().empty()) table.Print(out);
  if (run["gpus"]["held"].integer() == 0) out.Write("It holds no GPUs.\n");
}

void PrintDevicesCsv(const Json& run, Output& out) {
  const std::vector<std::string> columns = {"rank",         "pod",         "node",      "index",
                                            "slice",        "uuid",        "model",     "utilization",
                                            "memory_bytes", "power_watts", "clock_mhz", "temperature_celsius",
                                            "xid",          "throttled",   "idle_since"};
  out.Write(CsvLine(columns));
  for (const Json& device : run["devices"].items()) {
    std::vector<std::string> fields;
    for (const std::string& column : columns) fields.push_back(PlainText(device[column]));
    fields.back() = PlainTime(device["idle_since"]);
    out.Write(CsvLine(fields));
  }
}

void PrintTopCsv(const Json& top, Output& out) {
  CsvPrinter csv(
      "run_id,gpus_held,utilization,memory_bytes,power_watts,idle_since,step,total,expected_end,cause,summary,"
      "submitter",
      out);
  for (const Json& run : top["runs"].items()) {
    const Json& use = run["gpu_use"];
    const Json& progress = run["progress"];
    csv.Add(run, {run["run_id"].string(), PlainText(run["gpus"]["held"]), PlainText(use["utilization"]),
                  PlainText(use["memory_bytes"]), PlainText(use["power_watts"]), PlainTime(use["idle_since"]),
                  PlainText(progress["step"]), PlainText(progress["total"]), PlainTime(progress["expected_end"]),
                  run["cause"].string(), run["summary"].string(), run["submitter"].string()});
  }
  csv.Finish(top);
}

}  // namespace

void PrintTop(const Json& top, bool is_of_one_run, std::string_view format, Output& out) {
  if (!is_of_one_run && format != "name")
    return format == "csv" ? PrintTopCsv(top, out) : PrintTopRuns(top, format == "wide", out);
  for (const Json& run : top["runs"].items()) {
    if (format == "name") {
      out.Write(Printable(run["run_id"].string()) + "\n");
    } else if (format == "csv") {
      PrintDevicesCsv(run, out);
    } else {
      PrintTopDevices(run, ObservedAt(top), format == "wide", out);
    }
  }
}

}  // namespace runlens
