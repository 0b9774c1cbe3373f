#include "cli/queues/queue_tables.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text/quantity.h"
#include "base/text/wording.h"
#include "base/time.h"
#include "cli/cluster_column.h"
#include "cli/replies.h"
#include "cli/table.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

constexpr std::size_t kBarWidth = 10;
// Past this many, a table shows only the LocalQueues that are in use or in trouble.
constexpr std::size_t kLocalQueuesShown = 30;

struct TreeLine {
  std::string label;
  const Json* node;
};

void AddMembers(const Json& reply, const std::string& cohort, const std::string& indent, std::vector<TreeLine>& lines) {
  for (const Json& node : reply["cohorts"].items()) {
    if (node["parent"].string() != cohort || node["name"].string().empty()) continue;
    lines.push_back({indent + node["name"].string(), &node});
    AddMembers(reply, node["name"].string(), indent + "  ", lines);
  }
  for (const Json& node : reply["cluster_queues"].items()) {
    if (node["cohort"].string() == cohort) lines.push_back({indent + node["name"].string(), &node});
  }
}

Cell StateCell(const Json& node) {
  const std::string& state = node["state"].string();
  if (state.empty()) return {"cohort", Colour::kDim};
  if (state == "active") return {state, Colour::kGreen};
  return {state, state == "inactive" ? Colour::kRed : Colour::kYellow};
}

std::string NoteOn(const Json& node) {
  const std::int64_t reserved = node["reserved"].integer();
  if (!node["message"].is_null() || reserved == 0) return node["message"].string();
  return fmt::format("{} {} quota and {} admission checks", reserved, reserved == 1 ? "holds" : "hold",
                     reserved == 1 ? "awaits" : "await");
}

std::string AmountOf(const Json& quota, std::string_view key) {
  const Json& value = quota[key];
  if (value.is_null()) return "";
  const std::string& resource = quota["resource"].string();
  return FormatAmount(resource, resource == "cpu" ? ParseAmount(resource, value.Dump()).value_or(0) : value.integer());
}

std::string AmountUnlessZero(const Json& quota, std::string_view key) {
  return quota[key].number() == 0 ? "" : AmountOf(quota, key);
}

// Any part that is not zero gets a mark, so that a bar looks full only if it is.
Cell UsageBar(const Json& quota) {
  const double used = quota["used"].number();
  const double nominal = quota["nominal"].number();
  const double lent = quota["lent"].number();
  const double whole = std::max(used, nominal);
  if (whole <= 0) return "";
  const std::pair<char, double> parts[] = {
      {'#', std::min(used, nominal)}, {'+', used - nominal}, {'~', lent}, {'.', nominal - used - lent}};
  // CPU comes in decimal fractions, whose differences need not be exactly zero.
  const auto is_shown = [&](const auto& part) { return part.second > whole * 1e-12; };
  auto parts_left = static_cast<std::size_t>(std::ranges::count_if(parts, is_shown));
  std::string bar;
  double so_far = 0;
  for (const auto& part : parts) {
    if (!is_shown(part)) continue;
    so_far += part.second;
    const auto end = static_cast<std::size_t>(std::lround(std::min(so_far / whole, 1.0) * kBarWidth));
    bar.resize(std::clamp(end, bar.size() + 1, kBarWidth - --parts_left), part.first);
  }
  return {"[" + bar + "]", quota["available"].number() == 0 ? Colour::kYellow : Colour::kGreen};
}

Table StateTable(const std::vector<TreeLine>& lines, const Json& reply, bool is_wide) {
  std::vector<std::string_view> headings{"QUEUE", "STATE", "RUNNING", "PENDING", "OLDEST WAIT", "NOTE"};
  if (is_wide) headings.insert(headings.end() - 1, "STRATEGY");
  Table table(headings);
  for (const auto& [label, pointer] : lines) {
    const Json& node = *pointer;
    Row row{label, StateCell(node), PlainText(node["running"]), PlainText(node["pending"]),
            AgeOf(node["oldest_waiting_since"], reply)};
    if (is_wide) row.emplace_back(node["strategy"].string());
    row.emplace_back(NoteOn(node));
    table.Add(std::move(row));
  }
  return table;
}

Table QuotaTable(const std::vector<TreeLine>& lines, bool is_wide) {
  std::vector<std::string_view> headings{"QUEUE",    "FLAVOR", "RESOURCE",  "USED", "NOMINAL",
                                         "BORROWED", "LENT",   "AVAILABLE", "USAGE"};
  if (is_wide) headings.insert(headings.end() - 1, {"BORROWING LIMIT", "LENDING LIMIT"});
  Table table(headings);
  for (const auto& [label, node] : lines) {
    bool is_first = true;
    for (const Json& quota : (*node)["quotas"].items()) {
      Row row{std::exchange(is_first, false) ? label : " ",
              quota["flavor"].string(),
              quota["resource"].string(),
              AmountOf(quota, "used"),
              AmountOf(quota, "nominal"),
              AmountUnlessZero(quota, "borrowed"),
              AmountUnlessZero(quota, "lent"),
              AmountOf(quota, "available")};
      if (is_wide) row.insert(row.end(), {AmountOf(quota, "borrowing_limit"), AmountOf(quota, "lending_limit")});
      row.push_back(UsageBar(quota));
      table.Add(std::move(row));
    }
  }
  return table;
}

void PrintLocalQueues(const Json& reply, bool is_wide, Output& out) {
  const Json::Array& queues = reply["local_queues"].items();
  Table table({"LOCAL QUEUE", "CLUSTER QUEUE", "STATE", "RUNNING", "PENDING", "OLDEST WAIT", "GPUS", "NOTE"});
  std::int64_t hidden = 0;
  for (const Json& queue : queues) {
    const std::int64_t workloads =
        queue["running"].integer() + queue["reserved"].integer() + queue["pending"].integer();
    if (!is_wide && queues.size() > kLocalQueuesShown && workloads == 0 && queue["state"].string() == "active") {
      ++hidden;
      continue;
    }
    Amount gpus = 0;
    for (const Json& quota : queue["quotas"].items()) {
      if (IsAccelerator(quota["resource"].string())) gpus = SaturatingAdd(gpus, quota["used"].integer());
    }
    table.Add({queue["namespace"].string() + "/" + queue["name"].string(), queue["cluster_queue"].string(),
               StateCell(queue), PlainText(queue["running"]), PlainText(queue["pending"]),
               AgeOf(queue["oldest_waiting_since"], reply), gpus == 0 ? "" : std::to_string(gpus), NoteOn(queue)});
  }
  if (hidden < std::ssize(queues)) table.Print(out);
  if (hidden > 0) out.Write(fmt::format("{}; -o wide lists all.\n", Count(hidden, "idle LocalQueue")));
}

// KAI hands out fractions of a GPU.
std::string GangAmountOf(const Json& quota, std::string_view key) {
  const std::string& resource = quota["resource"].string();
  if (quota[key].is_null()) return "";
  return IsByteResource(resource) ? FormatAmount(resource, std::llround(quota[key].number()))
                                  : fmt::format("{:g}", quota[key].number());
}

// Each scheduler's bounds go by its own names.
Table GangQueueTable(const Json& reply, std::string_view scheduler) {
  const bool is_kai = scheduler == "kai";
  Table table({is_kai ? "KAI QUEUE" : "VOLCANO QUEUE", "PARENT", "STATE", "RUNNING", "PENDING",
               is_kai ? "PRIORITY" : "WEIGHT", "RESOURCE", "ALLOCATED", is_kai ? "NOT PREEMPTIBLE" : "DESERVED",
               is_kai ? "QUOTA" : "GUARANTEE", is_kai ? "LIMIT" : "CAPABILITY"});
  const Json::Array none(1);
  for (const Json& queue : reply["gang_queues"].items()) {
    if (queue["scheduler"].string() != scheduler) continue;
    const std::string& state = queue["state"].string();
    Row head{queue["name"].string(),
             queue["parent"].string(),
             {state, state == "open" ? Colour::kGreen : Colour::kYellow},
             PlainText(queue["running"]),
             PlainText(queue["pending"]),
             PlainText(queue[is_kai ? "priority" : "weight"])};
    for (const Json& quota : queue["quotas"].items().empty() ? none : queue["quotas"].items()) {
      Row row = std::exchange(head, Row(head.size(), " "));
      row.insert(row.end(), {quota["resource"].string(), GangAmountOf(quota, "allocated"),
                             GangAmountOf(quota, is_kai ? "not_preemptible" : "deserved"),
                             GangAmountOf(quota, "guaranteed"), GangAmountOf(quota, "limit")});
      table.Add(std::move(row));
    }
  }
  return table;
}

void PrintGangQueueAsCsv(const Json& queue, CsvPrinter& csv) {
  const Json::Array none(1);
  for (const Json& quota : queue["quotas"].items().empty() ? none : queue["quotas"].items()) {
    csv.Add(queue, {queue["scheduler"].string() == "kai" ? "KaiQueue" : "VolcanoQueue", "", queue["name"].string(),
                    queue["parent"].string(), queue["state"].string(), PlainText(queue["running"]), "",
                    PlainText(queue["pending"]), "", "", quota["resource"].string(), PlainText(quota["guaranteed"]),
                    PlainText(quota["allocated"]), "", "", ""});
  }
}

void PrintCsvLines(std::string_view kind, const Json& node, const Json& parent, CsvPrinter& csv) {
  const Json& since = node["oldest_waiting_since"];
  const Json::Array none(1);
  for (const Json& quota : node["quotas"].items().empty() ? none : node["quotas"].items()) {
    std::vector<std::string> fields{std::string(kind), node["namespace"].string(), node["name"].string(),
                                    parent.string()};
    for (const char* key : {"state", "running", "reserved", "pending"}) fields.push_back(PlainText(node[key]));
    fields.push_back(PlainTime(since));
    for (const char* key : {"flavor", "resource", "nominal", "used", "borrowed", "lent", "available"}) {
      fields.push_back(PlainText(quota[key]));
    }
    csv.Add(node, std::move(fields));
  }
}

}  // namespace

void PrintQueueTables(const Json& reply, bool is_wide, bool is_first, Output& out) {
  const auto separate = [&] { out.Write(std::exchange(is_first, false) ? "" : "\n"); };
  std::vector<TreeLine> lines;
  AddMembers(reply, "", "", lines);
  if (!lines.empty()) {
    separate();
    StateTable(lines, reply, is_wide).Print(out);
    separate();
    QuotaTable(lines, is_wide).Print(out);
    out.Write(out.Paint("# used   + borrowed   ~ lent   . idle", Colour::kDim) + "\n");
  }
  for (const std::string_view scheduler : {"volcano", "kai"}) {
    const auto is_its = [&](const Json& queue) { return queue["scheduler"].string() == scheduler; };
    if (std::ranges::none_of(reply["gang_queues"].items(), is_its)) continue;
    separate();
    GangQueueTable(reply, scheduler).Print(out);
  }
  if (reply["local_queues"].items().empty()) return;
  separate();
  PrintLocalQueues(reply, is_wide, out);
}

void PrintQueuesAsCsv(const Json& reply, Output& out) {
  CsvPrinter csv(
      "kind,namespace,name,parent,state,running,reserved,pending,oldest_waiting_since,flavor,resource,nominal,used,"
      "borrowed,lent,available",
      out);
  for (const Json& node : reply["cohorts"].items()) PrintCsvLines("Cohort", node, node["parent"], csv);
  for (const Json& node : reply["cluster_queues"].items()) PrintCsvLines("ClusterQueue", node, node["cohort"], csv);
  for (const Json& node : reply["local_queues"].items()) PrintCsvLines("LocalQueue", node, node["cluster_queue"], csv);
  for (const Json& queue : reply["gang_queues"].items()) PrintGangQueueAsCsv(queue, csv);
  csv.Finish(reply);
}

std::string AgeOf(const Json& seconds, const Json& reply) {
  if (seconds.is_null()) return "";
  const Time now = ObservedAt(reply);
  return FormatAge(now - FromUnixSeconds(seconds.integer()));
}

}  // namespace runlens
