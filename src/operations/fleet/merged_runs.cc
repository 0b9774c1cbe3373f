#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/text/strings.h"
#include "model/likeness.h"
#include "model/run.h"
#include "operations/fleet/json_edits.h"
#include "operations/fleet/merged_questions.h"
#include "operations/fleet/paging.h"
#include "operations/runs/sweep.h"
#include "operations/services.h"

namespace runlens {
namespace {

// What run_order.cc compares, as a row shows it.
std::pair<double, std::string_view> SortKeyOf(const Json& run, std::string_view sort) {
  if (sort == "lifecycle") {
    const auto* name = std::ranges::find(kLifecycleNames, run["lifecycle"].string());
    return {static_cast<double>(name - std::begin(kLifecycleNames)), ""};
  }
  if (sort == "gpus") return {run["gpus"]["requested"].number(), ""};
  if (sort == "created") return {run["created_at"].number(), ""};
  return {0, run[sort].string()};
}

RowOrder SortOrder(std::string_view sort) {
  const bool falls = sort.starts_with('-');
  return [falls, key = sort.substr(falls ? 1 : 0)](const Json& a, const Json& b) {
    const auto of_a = SortKeyOf(a, key);
    const auto of_b = SortKeyOf(b, key);
    return of_a == of_b ? IsNewerRun(a, b) : (of_a < of_b) != falls;
  };
}

// The order of top.cc.
std::tuple<bool, double, double> WasteOf(const Json& run) {
  const Json& use = run["gpu_use"];
  const double held = run["gpus"]["held"].number();
  const double unused = use["utilization"].is_null() ? -1 : (1 - use["utilization"].number()) * use["devices"].number();
  return {!run["cause"].is_null(), run["cause"].string() == CauseCode(Cause::kHung) ? held : unused, held};
}

Json MeanUtilization(const std::vector<Answer>& answers) {
  double busy = 0;
  double measured = 0;
  for (const Answer& answer : answers) {
    if (!answer.counts()) continue;
    const Json& totals = (*answer.head)["totals"];
    busy += totals["utilization"].number() * totals["measured"].number();
    measured += totals["measured"].number();
  }
  return measured == 0 ? Json() : Json(std::round(busy / measured * 1000) / 1000);
}

// A group's summary is its count and these words.
std::string DescribeGroup(const Json& group) { return std::string(After(group["summary"].string(), " ")); }

bool AnySays(const std::vector<Answer>& answers, const std::function<const Json&(const Json&)>& flag_in) {
  return std::ranges::any_of(answers,
                             [&](const Answer& answer) { return answer.counts() && flag_in(*answer.head).boolean(); });
}

}  // namespace

bool IsNewerRun(const Json& a, const Json& b) {
  const double of_a = a["created_at"].number();
  const double of_b = b["created_at"].number();
  return of_a != of_b ? of_a > of_b : a["run_id"].string() < b["run_id"].string();
}

Result<Reply> MergeRuns(const FleetQuestion& question) {
  const MergeRules rules{.rows = "runs", .sums = {"total"}, .sums_of_cluster = {"gpus"}};
  const std::string_view sort = question.request.arguments.Get("sort");
  const RowOrder order = sort.empty() ? RowOrder(IsNewerRun) : SortOrder(sort);
  Result<FleetPage> page =
      sort.empty() ? GatherPage(question, rules, order) : GatherPageAtOffset(question, rules, order);
  RETURN_IF_ERROR(page);
  const Json head = With(MergeHeads(question, rules, page->answers), "next_cursor", page->next_cursor);
  return MergedReply(head, rules.rows, MergeRows(page->answers, order));
}

Result<Reply> MergeInventories(const FleetQuestion& question) {
  const MergeRules rules{.rows = "runs", .lists = {"placements"}};
  std::vector<Answer> answers = PrepareAnswers(question);
  RETURN_IF_ERROR(Gather(question, rules, answers));
  const auto part = [](std::string_view key) {
    return [key](const Json& head) -> const Json& { return head["cluster"][key]; };
  };
  Json cluster(Json::Object{{"available", Json(AnySays(answers, part("available")))},
                            {"gpus", SumOverClusters(answers, part("gpus"))},
                            {"nodes", JoinLists(answers, part("nodes"))},
                            {"pods", JoinLists(answers, part("pods"))}});
  return MergedReply(With(MergeHeads(question, rules, answers), "cluster", std::move(cluster)), rules.rows,
                     MergeRows(answers, IsNewerRun));
}

Json MergedSummary(const FleetQuestion& question, const std::vector<Answer>& answers) {
  const MergeRules rules{.lists = {"sources"}, .sums = {"runs", "causes"}, .sums_of_cluster = {"gpus", "nodes"}};
  const bool is_stale = AnySays(answers, [](const Json& head) -> const Json& { return head["stale"]; });
  return With(MergeHeads(question, rules, answers), "stale", Json(is_stale));
}

Result<Reply> MergeSummaries(const FleetQuestion& question) {
  std::vector<Answer> answers = PrepareAnswers(question);
  RETURN_IF_ERROR(Gather(question, {.rows = "examples"}, answers));
  const Json head = MergedSummary(question, answers);
  const std::optional<std::int64_t> most = question.request.arguments.GetInteger("examples");
  if (!most) return StreamOf(head.Dump());
  std::vector<std::string> examples;
  std::map<std::string, std::int64_t> by_cause;
  for (std::string& row : MergeRows(answers, IsNewerRun)) {
    if (++by_cause[Json::Parse(row).value_or(Json())["cause"].string()] <= *most) examples.push_back(std::move(row));
  }
  return MergedReply(head, "examples", std::move(examples));
}

// Each group is of one cluster, where its runs and its example can be asked for. Only the sentence counts across them.
Result<Reply> MergeSweeps(const FleetQuestion& question) {
  const MergeRules rules{.rows = "groups", .sums = {"total"}, .own = {"summary"}};
  std::vector<Answer> answers = PrepareAnswers(question);
  RETURN_IF_ERROR(Gather(question, rules, answers));
  const auto is_in_more_trouble = [](const Json& a, const Json& b) {
    return std::pair(SortKeyOf(a, "lifecycle"), -a["count"].integer()) <
           std::pair(SortKeyOf(b, "lifecycle"), -b["count"].integer());
  };
  struct Alike {
    std::string likeness;
    std::int64_t count;
    std::string words;
  };
  std::vector<Alike> groups;
  ForEachRowInOrder(answers, is_in_more_trouble, [&](std::size_t /*answer*/, const Json& group) {
    const std::string likeness = Json(Json::Array{group["lifecycle"], group["cause"], group["pattern"]}).Dump();
    auto alike = std::ranges::find(groups, likeness, &Alike::likeness);
    if (alike == groups.end()) alike = groups.insert(alike, {likeness, 0, DescribeGroup(group)});
    alike->count += group["count"].integer();
    return true;
  });
  std::vector<std::string> in_words(groups.size());
  std::ranges::transform(groups, in_words.begin(),
                         [](const Alike& g) { return fmt::format("{} {}", g.count, g.words); });
  const Json head = MergeHeads(question, rules, answers);
  const std::string summary =
      DescribeSweep(head["total"].integer(), DescribeChoice(question.request.arguments), in_words);
  return MergedReply(With(head, "summary", Json(summary)), rules.rows, MergeRows(answers, is_in_more_trouble));
}

Result<Reply> MergeTops(const FleetQuestion& question) {
  const MergeRules rules{.rows = "runs", .sums = {"totals"}};
  std::vector<Answer> answers = PrepareAnswers(question);
  RETURN_IF_ERROR(Gather(question, rules, answers));
  const Json head = MergeHeads(question, rules, answers);
  std::vector<std::string> rows =
      MergeRows(answers, [](const Json& a, const Json& b) { return WasteOf(a) > WasteOf(b); });
  if (const std::size_t limit = LimitOf(question.request.arguments); limit > 0 && rows.size() > limit)
    rows.resize(limit);
  return MergedReply(With(head, "totals", With(head["totals"], "utilization", MeanUtilization(answers))), rules.rows,
                     std::move(rows));
}

}  // namespace runlens
