#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "operations/fleet/cluster_state.h"
#include "operations/fleet/fleet.h"
#include "operations/operation.h"

// Putting one question to several clusters, each through its own Invoke and so behind its own gate.
namespace runlens {

struct FleetQuestion {
  const Operation* operation = nullptr;
  Fleet* fleet = nullptr;
  std::vector<Services*> clusters;  // Those that it is about.
  Request request;                  // Without "cluster".
};

// What one cluster is asked, and what it says.
struct Answer {
  Services* services = nullptr;
  Arguments arguments;
  Result<Json> head = Json();     // The reply without its main array.
  std::vector<std::string> rows;  // The elements of that array, as JSON.
  ClusterState state = ClusterState::kOk;
  std::string problem;  // Why the state is not kOk.
  // An earlier context of the same cluster that has answered too, for another namespace. What is of the whole cluster
  // then counts only there.
  const Services* twin = nullptr;

  // Whether it has a part in the merged reply.
  bool counts() const { return head && (state == ClusterState::kOk || state == ClusterState::kStale); }
  // Sets the head, and the state that it stands for.
  void Take(Result<Json> reply);
};

// One for each cluster, with the question's own arguments.
std::vector<Answer> PrepareAnswers(const FleetQuestion& question);
// Asks all at once. `rows_key` names the reply's main array.
void AskClusters(const FleetQuestion& question, std::string_view rows_key, std::span<Answer> answers);
// Takes out the answers that another context of the same cluster has given too, and sets `twin`.
void MarkDuplicates(const Fleet& fleet, std::string_view ns, std::vector<Answer>& answers);
// Fails, with each cluster's reason, unless some cluster has replied.
Result<void> CheckAnyReplied(const std::vector<Answer>& answers);

// Each cluster's `errors`, or why it has not answered, under its name.
Json::Array ErrorsOf(const std::vector<Answer>& answers);
// The `clusters` of a reply: each one's name and state, and those `members` that its own reply has.
Json ClustersOf(const FleetQuestion& question, const std::vector<Answer>& answers,
                const std::vector<std::string_view>& members = {});

// "--context east": what makes a command go to that cluster.
std::string FlagOf(const Services& services);
// A row or a verdict with its `cluster`, which comes first, and with that flag after each suggested command.
// One that already has a `cluster` stays as it is.
Json InCluster(const Json& object, const Services& services);

Arguments WithArgument(const Arguments& arguments, std::string_view name, std::string_view value);
Arguments WithoutArgument(const Arguments& arguments, std::string_view name);

}  // namespace runlens
