#include "cluster/read_runs.h"
#include "operations/fleet/cluster_state.h"
#include "operations/reply.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

Result<Reply> ListClusters(Services& services, const Request& request) {
  Cluster& cluster = services.cluster;
  const Scope home = cluster.ScopeOf({});
  cluster.Fetch(kKindsThatMakeRuns, home, request.stop);
  const ClusterState state = StateOf(cluster);
  const Snapshot snapshot = cluster.TakeSnapshot(request.visibility);
  std::vector<std::string> errors = cluster.Gaps(snapshot, kKindsThatMakeRuns, home);
  if (const Result<void> answerable = cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, home); !answerable)
    errors = {answerable.error().message};
  JsonWriter json;
  BeginAnswer(json, snapshot.now(), errors);
  json.Key("clusters").BeginArray().BeginObject().Field("name", services.name).Field("state", ClusterStateName(state));
  json.FieldOrNull("error", state == ClusterState::kOk || errors.empty() ? "" : errors.front());
  return StreamOf(json.EndObject().EndArray().EndObject().Take());
}

}  // namespace

const Operation& ClustersOperation() {
  static const Operation kOperation{
      .name = "clusters",
      .help = "Lists the clusters that are read, and says of each whether it answers.",
      .reply_schema = R"json({"type": "object", "required": ["observed_at", "errors", "clusters"], "properties": {
        "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
        "clusters": {"$ref": "#/components/schemas/Clusters"}}})json",
      .handler = ListClusters,
      .shows = Shows::kRuns,
  };
  return kOperation;
}

}  // namespace runlens
