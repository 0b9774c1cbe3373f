#include "cli/nodes/node_detail.h"

#include <utility>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "cli/replies.h"
#include "cli/runs/run_list.h"
#include "cli/table.h"

namespace runlens {
namespace {

void PrintSection(std::string_view heading, const std::vector<std::string>& lines, Output& out) {
  for (const std::string& line : lines) {
    const std::string padded = fmt::format("{:<12}", std::exchange(heading, ""));
    out.Write(fmt::format("  {}{}\n", out.Paint(padded, Colour::kBold), Printable(line)));
  }
}

std::string Ago(const Json& time, Time now) {
  return time.is_null() ? "" : fmt::format(" ({} ago)", FormatRoughly(now - FromUnixSeconds(time.integer())));
}

std::vector<std::string> DescribeDevices(const Json& node) {
  if (node["gpu_capacity"].integer() == 0) return {};
  std::string line = fmt::format("{} {}", node["gpu_capacity"].integer(), node["accelerator"].string());
  if (!node["gpu_used"].is_null()) {
    line += fmt::format(": {} used, {} free", node["gpu_used"].integer(), node["gpu_free"].integer());
  }
  const std::int64_t missing = node["gpu_missing"].integer();
  if (const std::int64_t unusable = node["gpu_unusable"].integer(); unusable > missing)
    line += fmt::format(", {} unusable", unusable - missing);
  if (missing > 0) line += fmt::format(", {} missing", missing);
  if (const std::int64_t slices = node["gpu_slices"].integer())
    line += fmt::format("; {} of a card", Count(slices, "slice"));
  return {line};
}

template <typename Describe>
std::vector<std::string> Lines(const Json& array, Describe describe) {
  std::vector<std::string> lines;
  for (const Json& item : array.items()) lines.push_back(describe(item));
  return lines;
}

std::string DescribeResource(const Json& resource) {
  const Json& requested = resource["requested"];
  return fmt::format("{}: {}{} allocatable", resource["name"].string(),
                     requested.is_null() ? "" : requested.string() + " requested of ",
                     resource["allocatable"].string());
}

std::string DrainVerb(const std::string& outcome) {
  if (outcome == "stay") return "leave it";
  if (outcome == "wait") return "wait for it";
  return outcome == "unknown" ? outcome : outcome + " it";
}

void PrintDrain(const Json& drain, const Json& cluster_gpus, Output& out) {
  const std::string basis = DescribeCountedPods(cluster_gpus);
  const Json& blocked = drain["blocked"];
  if (drain["runs"].items().empty()) {
    return out.Write(blocked.is_null() || !basis.empty() ? fmt::format("\nNo run was seen on it.{}\n", basis)
                                                         : "\nA drain would disturb no run.\n");
  }
  Table table({"RUN", "PODS", "GPUS", "A DRAIN WOULD", "BECAUSE"});
  std::vector<std::string> budgets;
  std::vector<std::string> losing_data;
  for (const Json& run : drain["runs"].items()) {
    const std::string& outcome = run["outcome"].string();
    const bool is_harmless = outcome == "move" || outcome == "stay" || outcome == "wait";
    table.Add({run["run_id"].string(), PlainText(run["pods"]), PlainText(run["gpus"]),
               Cell(DrainVerb(outcome), is_harmless ? Colour::kNone : Colour::kRed), run["reason"].string()});
    if (run["loses_data"].boolean()) losing_data.push_back(run["run_id"].string());
    for (const auto& [key, effect] : {std::pair("blocked_by", "block"), std::pair("slowed_by", "slow")}) {
      if (run[key].items().empty()) continue;
      budgets.push_back(fmt::format("PodDisruptionBudget {} would {} the eviction of {}.",
                                    ListInWords(StringsOf(run[key])), effect, run["run_id"].string()));
    }
  }
  out.Write("\n");
  table.Print(out);
  if (blocked.is_null()) budgets.emplace_back("Whether a PodDisruptionBudget would block it could not be read.");
  if (budgets.empty()) budgets.emplace_back("No PodDisruptionBudget would block it.");
  budgets.back() += basis;
  if (const std::vector<std::string> flags = StringsOf(drain["flags"]); !flags.empty())
    out.Write(Printable(fmt::format("kubectl drain would refuse without {}.", ListInWords(flags))) + "\n");
  if (!losing_data.empty())
    out.Write(Printable(fmt::format("The emptyDir data of {} would be lost.", ListInWords(losing_data))) + "\n");
  for (const std::string& line : budgets) out.Write(Printable(line) + "\n");
}

}  // namespace

std::string NodeStatus(const Json& node) {
  return fmt::format("{}{}", node["ready"].boolean() ? "Ready" : "NotReady",
                     node["schedulable"].boolean() ? "" : ",cordoned");
}

std::vector<std::string> PairsOf(const Json& object) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : object.members()) pairs.push_back(key + "=" + value.string());
  return pairs;
}

void PrintNodeDetail(const Json& node, const Json& cluster_gpus, Time now, Output& out) {
  const std::vector<std::string> problems = StringsOf(node["problems"]);
  out.Write(Printable(fmt::format("{} is {}, with {}.", node["name"].string(), NodeStatus(node),
                                  problems.empty() ? "no known problem" : Count(std::ssize(problems), "problem"))));
  out.Write("\n");
  const auto describe_condition = [&](const Json& c) {
    const std::string& detail = c[c["message"].is_null() ? "reason" : "message"].string();
    return fmt::format("{}={}{}{}", c["type"].string(), c["status"].string(), Ago(c["changed_at"], now),
                       c["problem"].boolean() && !detail.empty() ? ": " + detail : "");
  };
  const auto describe_event = [&](const Json& event) {
    return fmt::format("{}{}: {}", event["reason"].string(), Ago(event["last_at"], now), event["message"].string());
  };
  PrintSection("Problems", problems, out);
  PrintSection("Failed here", StringsOf(node["failed_runs"]), out);
  PrintSection("GPUs", DescribeDevices(node), out);
  PrintSection("Resources", Lines(node["resources"], DescribeResource), out);
  PrintSection("Conditions", Lines(node["conditions"], describe_condition), out);
  PrintSection("Warnings", Lines(node["events"], describe_event), out);
  PrintSection("Taints", StringsOf(node["taints"]), out);
  PrintSection("Labels", PairsOf(node["labels"]), out);
  PrintDrain(node["drain"], cluster_gpus, out);
}

}  // namespace runlens
