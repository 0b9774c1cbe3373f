#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "operations/fleet/json_edits.h"
#include "operations/fleet/merge.h"
#include "operations/fleet/merged_questions.h"
#include "operations/services.h"

namespace runlens {
namespace {

// "unknown" may yet start, and "never" cannot.
constexpr std::string_view kOutcomesFromBest[] = {"starts", "preempts", "waits", "unknown", "never"};

struct Prospect {
  std::ptrdiff_t worst_outcome = 0;
  std::size_t waiting = 0;
  double last_start = 0;  // Infinite if nothing supports a time.
  std::size_t victims = 0;

  auto operator<=>(const Prospect&) const = default;
};

Prospect ProspectOf(const Json& fit) {
  Prospect prospect;
  for (const Json& result : fit["results"].items()) {
    const std::string& outcome = result["outcome"].string();
    prospect.worst_outcome =
        std::max(prospect.worst_outcome, std::ranges::find(kOutcomesFromBest, outcome) - std::begin(kOutcomesFromBest));
    prospect.victims += result["victims"].items().size();
    if (outcome == "starts" || outcome == "preempts") continue;
    ++prospect.waiting;
    const Json& start = result["expected_start"];
    const Json& time = start["likely"].is_null() ? start["latest"] : start["likely"];
    prospect.last_start =
        std::max(prospect.last_start, time.is_null() ? std::numeric_limits<double>::infinity() : time.number());
  }
  return prospect;
}

}  // namespace

// The manifests are taken in order, each after the last, so all of them go to one cluster.
Result<Reply> MergeFits(const FleetQuestion& question) {
  std::vector<Answer> answers = PrepareAnswers(question);
  if (answers.size() > 1)
    std::erase_if(answers, [](const Answer& answer) { return answer.services->cluster.nomad() != nullptr; });
  AskClusters(question, "", answers);
  for (Answer& answer : answers) {
    if (answer.state == ClusterState::kStale) answer.Take(Fail(Code::kUnavailable, "{}", answer.problem));
  }
  RETURN_IF_ERROR(CheckAnyReplied(answers));
  MarkDuplicates(*question.fleet, question.request.arguments.Get("namespace"), answers);

  std::vector<const Answer*> ranked;
  for (const Answer& answer : answers) {
    if (answer.counts()) ranked.push_back(&answer);
  }
  std::ranges::stable_sort(ranked, std::less(), [](const Answer* answer) { return ProspectOf(*answer->head); });
  const auto result_in = [](const Answer* answer, std::size_t index) {
    return InCluster((*answer->head)["results"].items().at(index), *answer->services);
  };
  Json::Array results;
  for (std::size_t index = 0; index < (*ranked.front()->head)["results"].items().size(); ++index) {
    Json::Array elsewhere;
    for (const Answer* other : std::span(ranked).subspan(1)) elsewhere.push_back(result_in(other, index));
    results.push_back(With(result_in(ranked.front(), index), "elsewhere", Json(std::move(elsewhere))));
  }
  return StreamOf(With(MergeHeads(question, {}, answers), "results", Json(std::move(results))).Dump());
}

}  // namespace runlens
