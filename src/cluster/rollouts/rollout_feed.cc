#include "cluster/rollouts/rollout_feed.h"

#include "base/text/strings.h"
#include "cluster/cluster.h"
#include "cluster/read_runs.h"
#include "inventory/find_run.h"

namespace runlens {
namespace {

struct NomadName {
  std::string ns;
  std::string job;
  bool is_explicit = false;  // It can be no other system's.
};

// A job's ID can hold slashes itself.
NomadName AsNomadName(std::string_view wanted, const Scope& scope) {
  const std::string& home = scope.NamespaceIn(System::kNomad);
  const std::string ns = home.empty() ? "default" : home;
  if (wanted.starts_with("nomad/")) return {ns, std::string(After(wanted, "/")), true};
  if (After(wanted, "/").starts_with("nomad/")) {
    return {std::string(Before(wanted, "/")), std::string(After(wanted, "/nomad/")), true};
  }
  return {ns, std::string(wanted)};
}

Result<RunPtr> FindWatchedRun(Cluster& cluster, std::string_view wanted, std::string_view ns,
                              const std::stop_token& stop) {
  const std::vector<std::string_view> parts = Split(wanted, '/');
  const std::string_view watched_ns = parts.size() > 2 ? parts.front() : ns;
  const Scope scope = cluster.ScopeOf(watched_ns);
  cluster.StartWatching(watched_ns, RunKinds(), true);
  if (!cluster.AwaitFirstRead(stop)) return Fail(Code::kCancelled, "cancelled");
  return FindRun(cluster, wanted, scope, scope, Visibility()).map([](const FoundRun& found) { return found.run; });
}

}  // namespace

Result<RolloutFeedPtr> FeedOfListedRun(Cluster& cluster, const RunPtr& run, Duration settle,
                                       const std::stop_token& stop) {
  if (run->system != System::kNomad) return FeedOfKubernetesRun(cluster, run, settle);
  return FeedOfNomadJob(cluster.nomad(), run->ns.str(), run->name.str(), settle, stop);
}

Result<RolloutFeedPtr> FeedOfRun(Cluster& cluster, std::string_view wanted, std::string_view ns, Duration settle,
                                 const std::stop_token& stop) {
  const NomadName name = AsNomadName(wanted, cluster.ScopeOf(ns));
  // To ask for one job needs fewer rights than to list them, and no wait for a large cluster.
  const bool asks_nomad_first = cluster.nomad() != nullptr && !name.job.empty() &&
                                (name.is_explicit || cluster.kubernetes() == nullptr) &&
                                (name.is_explicit || !cluster.ScopeOf(ns).NamespaceIn(System::kNomad).empty());
  if (asks_nomad_first) {
    Result<RolloutFeedPtr> feed = FeedOfNomadJob(cluster.nomad(), name.ns, name.job, settle, stop);
    if (feed || feed.error().code != Code::kNotFound) return feed;
  }
  const Result<RunPtr> run = FindWatchedRun(cluster, wanted, ns, stop);
  if (run) return FeedOfListedRun(cluster, *run, settle, stop);
  if (cluster.nomad() != nullptr && !asks_nomad_first && !name.job.empty() && run.error().code != Code::kAmbiguous) {
    // A periodic or parameterized job is no run, so the inventory does not have it.
    Result<RolloutFeedPtr> feed = FeedOfNomadJob(cluster.nomad(), name.ns, name.job, settle, stop);
    if (feed || feed.error().code == Code::kInvalid) return feed;
  }
  return Failure(run.error());
}

}  // namespace runlens
