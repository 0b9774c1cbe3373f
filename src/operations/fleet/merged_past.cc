#include <algorithm>
#include <map>
#include <utility>

#include "operations/fleet/json_edits.h"
#include "operations/fleet/merged_questions.h"
#include "operations/fleet/paging.h"
#include "operations/multikueue/join.h"
#include "operations/services.h"

namespace runlens {
namespace {

// The times in which some cluster was not recorded.
Json JoinedGaps(const std::vector<Answer>& answers) {
  std::vector<std::pair<std::int64_t, std::int64_t>> gaps;
  for (const Answer& answer : answers) {
    if (!answer.counts()) continue;
    for (const Json& gap : (*answer.head)["gaps"].items())
      gaps.emplace_back(gap["from"].integer(), gap["to"].integer());
  }
  std::ranges::sort(gaps);
  Json::Array joined;
  for (auto gap = gaps.begin(); gap != gaps.end();) {
    auto [from, to] = *gap;
    for (; gap != gaps.end() && gap->first <= to; ++gap) to = std::max(to, gap->second);
    joined.emplace_back(Json::Object{{"from", Json(from)}, {"to", Json(to)}});
  }
  return Json(std::move(joined));
}

// Since then, all of them are.
Json LatestRecordedSince(const std::vector<Answer>& answers) {
  Json latest;
  for (const Answer& answer : answers) {
    if (answer.counts() && (*answer.head)["recorded_since"].number() > latest.number())
      latest = (*answer.head)["recorded_since"];
  }
  return latest;
}

// A history is not fetched with the rights of a context, so two contexts of one cluster read the same runs from it.
void CountEachHistoryOnce(std::vector<Answer>& answers) {
  for (Answer& answer : answers) {
    const auto twin = std::ranges::find(answers, answer.twin, &Answer::services);
    if (!answer.counts() || twin == answers.end()) continue;
    if ((*answer.head)["namespace"].string() != (*twin->head)["namespace"].string()) continue;
    answer.state = ClusterState::kDuplicate;
    answer.rows.clear();
  }
}

// The clusters' clocks can differ, and so can the first and last points of their series.
Json SumOfUsages(const Json& a, const Json& b) {
  std::map<std::int64_t, Json> points;
  for (const Json* usage : {&a, &b}) {
    for (const Json& point : (*usage)["series"].items()) {
      const auto [place, is_new] = points.try_emplace(point["at"].integer(), point);
      if (!is_new) place->second = SumOf(place->second, Without(point, "at"));
    }
  }
  Json::Array series;
  for (auto& [at, point] : points) series.push_back(std::move(point));
  return With(SumOf(a, Without(b, "key")), "series", Json(std::move(series)));
}

std::vector<Json> UsageRowsOf(const std::vector<Answer>& answers, bool are_runs) {
  std::vector<Json> rows;
  std::map<std::string, std::size_t> places;
  ForEachRowInOrder(answers, nullptr, [&](std::size_t index, const Json& row) {
    if (are_runs) {
      rows.push_back(InCluster(row, *answers[index].services));
    } else if (const auto [place, is_new] = places.try_emplace(row["key"].Dump(), rows.size()); is_new) {
      rows.push_back(row);
    } else {
      rows[place->second] = SumOfUsages(rows[place->second], row);
    }
    return true;
  });
  std::ranges::stable_sort(rows, std::greater(), [](const Json& row) {
    return std::pair(row["gpu_hours"].number(), row["waiting_hours"].number());
  });
  return rows;
}

}  // namespace

Result<Reply> MergeHistories(const FleetQuestion& question) {
  const MergeRules rules{.rows = "runs", .own = {"gaps", "recorded_since"}};
  Result<FleetPage> page = GatherPage(question, rules, IsNewerRun);
  RETURN_IF_ERROR(page);
  KeepOneOfRecords(page->answers);
  Json head = With(MergeHeads(question, rules, page->answers), "next_cursor", page->next_cursor);
  head = With(With(head, "gaps", JoinedGaps(page->answers)), "recorded_since", LatestRecordedSince(page->answers));
  return MergedReply(head, rules.rows, MergeRows(page->answers, IsNewerRun));
}

Result<Reply> MergeUsages(const FleetQuestion& question) {
  const MergeRules rules{.rows = "rows", .own = {"gaps"}};
  const Arguments& arguments = question.request.arguments;
  const bool are_runs = arguments.Get("by") == "run";
  std::vector<Answer> answers = PrepareAnswers(question);
  // A key that is small in each cluster can be large in all of them together.
  for (Answer& answer : answers) {
    if (!are_runs) answer.arguments = WithArgument(answer.arguments, "limit", "0");
  }
  RETURN_IF_ERROR(Gather(question, rules, answers));
  CountEachHistoryOnce(answers);

  Json total;
  std::int64_t left_out = 0;
  for (const Answer& answer : answers) {
    if (!answer.counts()) continue;
    total = total.is_null() ? (*answer.head)["total"] : SumOfUsages(total, (*answer.head)["total"]);
    left_out += (*answer.head)["rows_left_out"].integer();
  }
  std::vector<std::string> rows;
  const std::size_t limit = LimitOf(arguments);
  for (const Json& row : UsageRowsOf(answers, are_runs)) {
    if (limit == 0 || rows.size() < limit) {
      rows.push_back(row.Dump());
    } else {
      ++left_out;
    }
  }
  const Json head = With(With(MergeHeads(question, rules, answers), "gaps", JoinedGaps(answers)), "total", total);
  return MergedReply(With(head, "rows_left_out", Json(left_out)), rules.rows, std::move(rows));
}

}  // namespace runlens
