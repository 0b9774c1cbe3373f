#include "operations/fleet/invoke_fleet.h"

#include <algorithm>
#include <utility>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "operations/fleet/json_edits.h"
#include "operations/fleet/locate.h"
#include "operations/fleet/merged_questions.h"
#include "operations/multikueue/follow.h"
#include "operations/multikueue/join.h"
#include "operations/services.h"

namespace runlens {
namespace {

struct MergedQuestion {
  std::string_view name;
  Result<Reply> (*merge)(const FleetQuestion& question);
  bool lists_live_runs = false;
};

// Any other question, and any of these with a run_id, goes to the one cluster that has the run.
constexpr MergedQuestion kMergedQuestions[] = {
    {"clusters", MergeClusters}, {"fit", MergeFits},
    {"history", MergeHistories}, {"inventory", MergeInventories, true},
    {"nodes", MergeNodes},       {"queues", MergeQueues},
    {"runs", MergeRuns, true},   {"summary", MergeSummaries, true},
    {"top", MergeTops, true},    {"usage", MergeUsages},
    {"why", MergeSweeps, true},
};

Result<Reply> AskItsCluster(const FleetQuestion& question) {
  const Arguments& arguments = question.request.arguments;
  // The operation says best what is missing.
  if (!NamesRuns(arguments)) return Invoke(*question.operation, *question.clusters.front(), question.request);
  const Result<Location> location = Locate(question);
  RETURN_IF_ERROR(location);
  const Result<Services*> only = OnlyClusterOf(*location);
  RETURN_IF_ERROR(only);
  const Result<RunHolder> holder = FollowToWorker(*question.operation, **only, question.request);
  RETURN_IF_ERROR(holder);
  Services& services = *holder->services;
  Request request = question.request;
  request.arguments = holder->arguments;
  Result<Reply> reply = Invoke(*question.operation, services, std::move(request));
  RETURN_IF_ERROR(reply);
  if (arguments.GetBoolean("follow") || arguments.GetBoolean("stream")) {
    if (location->errors.empty()) return reply;
    return Prepend(JsonWriter().BeginObject().ArrayField("errors", location->errors).EndObject().Take() + "\n",
                   *std::move(reply));
  }
  const Result<Json> own = ReadAll(**reply, SIZE_MAX).and_then(Json::Parse);
  RETURN_IF_ERROR(own);
  Json::Array errors = (*own)["errors"].items();
  for (const std::string& error : location->errors) errors.emplace_back(error);
  Json marked = With(InCluster(*own, services), "errors", Json(std::move(errors)));
  if (StateOf(services.cluster) == ClusterState::kStale) marked = With(marked, "stale", Json(true));
  if (marked["runs"].is_array()) {
    Json::Array runs;
    for (const Json& run : marked["runs"].items()) runs.push_back(InCluster(run, services));
    marked = With(marked, "runs", Json(std::move(runs)));
  }
  return StreamOf(marked.Dump());
}

// Takes "cluster" out of `request`. A context's name can have a comma, so a list is only the second reading.
Result<std::vector<Services*>> TakeClusters(const Fleet& fleet, Request& request) {
  if (!request.arguments.Has("cluster")) return fleet.members();
  std::vector<std::string_view> names;
  for (const std::string_view value : request.arguments.GetAll("cluster")) {
    for (const std::string_view name : fleet.Choose({value}) ? std::vector{value} : Split(value, ','))
      names.push_back(name);
  }
  Result<std::vector<Services*>> clusters = fleet.Choose(names);
  request.arguments = WithoutArgument(request.arguments, "cluster");
  return clusters;
}

}  // namespace

std::vector<Parameter> WithClusterParameter(std::vector<Parameter> parameters) {
  parameters.push_back({.name = "cluster", .help = "Only these clusters, if there are several.", .repeated = true});
  return parameters;
}

Result<Reply> Invoke(const Operation& operation, Fleet& fleet, Request request) {
  Result<std::vector<Services*>> clusters = TakeClusters(fleet, request);
  RETURN_IF_ERROR(clusters);
  if (!fleet.has_several()) return Invoke(operation, fleet.first(), std::move(request));

  // A cursor here holds one for each cluster.
  std::vector<Parameter> parameters = operation.parameters;
  for (Parameter& parameter : parameters) parameter.max_length *= parameter.name == "cursor" ? clusters->size() : 1;
  Result<Arguments> checked = CheckArguments(parameters, request.arguments);
  RETURN_IF_ERROR(checked);
  request.arguments = *std::move(checked);
  FleetQuestion question{&operation, &fleet, *std::move(clusters), std::move(request)};
  const auto* merged = std::ranges::find(kMergedQuestions, operation.name, &MergedQuestion::name);
  const bool is_merged = merged != std::end(kMergedQuestions) && !question.request.arguments.Has("run_id");
  if (is_merged && merged->lists_live_runs) question.request.elsewhere = FindRunsElsewhere(question);
  return is_merged ? merged->merge(question) : AskItsCluster(question);
}

Result<std::unique_ptr<ChangeStream>> OpenChanges(Fleet& fleet, Request request, std::function<void()> on_change) {
  Result<std::vector<Services*>> clusters = TakeClusters(fleet, request);
  RETURN_IF_ERROR(clusters);
  if (!fleet.has_several()) return ChangeStream::Open(fleet.first(), request, std::move(on_change));
  return MergeChanges({.fleet = &fleet, .clusters = *std::move(clusters), .request = std::move(request)},
                      std::move(on_change));
}

}  // namespace runlens
