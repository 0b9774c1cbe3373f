#include <utility>

#include "operations/fleet/json_edits.h"
#include "operations/fleet/merged_questions.h"
#include "operations/fleet/paging.h"
#include "operations/multikueue/join.h"
#include "operations/reply.h"
#include "operations/services.h"

namespace runlens {

Result<Reply> MergeNodes(const FleetQuestion& question) {
  const MergeRules rules{.rows = "nodes", .sums_of_cluster = {"gpus"}};
  const Result<FleetPage> page = GatherPage(question, rules, nullptr, question.request.arguments.Has("name"));
  RETURN_IF_ERROR(page);
  const Json head = With(MergeHeads(question, rules, page->answers), "next_cursor", page->next_cursor);
  return MergedReply(head, rules.rows, MergeRows(page->answers, nullptr));
}

Result<Reply> MergeQueues(const FleetQuestion& question) {
  const MergeRules rules{.rows = "workloads",
                         .lists = {"cohorts", "cluster_queues", "local_queues", "gang_queues"},
                         .sums_of_cluster = {"gpus", "gpu_quota"},
                         .own = {"installed", "summary", "queue"}};
  std::vector<Answer> answers = PrepareAnswers(question);
  RETURN_IF_ERROR(Gather(question, rules, answers, question.request.arguments.Has("name")));
  bool is_installed = false;
  Json::Array summary;
  for (const Answer& answer : answers) {
    if (!answer.counts() || answer.twin != nullptr) continue;
    is_installed |= (*answer.head)["installed"].boolean();
    for (const Json& line : (*answer.head)["summary"].items())
      summary.emplace_back(fmt::format("In {}: {}", answer.services->name, line.string()));
  }
  Json head = With(MergeHeads(question, rules, answers), "installed", Json(is_installed));
  head = With(head, "gpu_quota", CountQuotaOnce(head["gpu_quota"], answers));
  return MergedReply(With(head, "summary", Json(std::move(summary))), rules.rows, MergeRows(answers, nullptr));
}

// It answers even when no cluster does.
Result<Reply> MergeClusters(const FleetQuestion& question) {
  std::vector<Answer> answers = PrepareAnswers(question);
  AskClusters(question, "", answers);
  for (Answer& answer : answers) {
    if (!answer.head) continue;
    const Json& own = (*answer.head)["clusters"].items().front();
    if (own["state"].string() != ClusterStateName(answer.state))
      answer.Take(Fail(Code::kUnavailable, "{}", own["error"].string()));
  }
  MarkDuplicates(*question.fleet, {}, answers);
  JsonWriter json;
  BeginAnswer(json, question.fleet->first().cluster.Now()).ArrayField("errors", ErrorsOf(answers));
  return StreamOf(json.Field("clusters", ClustersOf(question, answers)).EndObject().Take());
}

}  // namespace runlens
