#include "operations/watch/rollout_feed.h"

#include <algorithm>

#include "base/strings.h"
#include "inventory/find_run.h"
#include "operations/read_runs.h"
#include "operations/services.h"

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
  const Snapshot snapshot = cluster.TakeSnapshot();
  const Result<FoundRun> found = FindRun(snapshot, wanted, scope);
  if (found) return found->run;
  if (found.error().code != Code::kNotFound) return Failure(found.error());
  RETURN_IF_ERROR(cluster.CheckAnswerable(snapshot, kKindsThatMakeRuns, scope));
  const std::vector<std::string> gaps = cluster.Gaps(snapshot, kKindsThatMakeRuns, scope);
  if (gaps.empty()) return Failure(found.error());
  return Fail(Code::kNotFound, "{} ({})", found.error().message, gaps.front());
}

}  // namespace

Result<RolloutFeedPtr> FeedOfRun(Services& services, std::string_view wanted, std::string_view ns, Duration settle,
                                 const std::stop_token& stop) {
  Cluster& cluster = services.cluster;
  const NomadName name = AsNomadName(wanted, cluster.ScopeOf(ns));
  // To ask for one job needs fewer rights than to list them, and no wait for a large cluster.
  const bool asks_nomad_first = services.nomad != nullptr && !name.job.empty() &&
                                (name.is_explicit || services.kubernetes == nullptr) &&
                                (name.is_explicit || !cluster.ScopeOf(ns).NamespaceIn(System::kNomad).empty());
  if (asks_nomad_first) {
    Result<RolloutFeedPtr> feed = FeedOfNomadJob(services.nomad, name.ns, name.job, settle, stop);
    if (feed || feed.error().code != Code::kNotFound) return feed;
  }
  const Result<RunPtr> run = FindWatchedRun(cluster, wanted, ns, stop);
  if (run && (*run)->system == System::kNomad) {
    return FeedOfNomadJob(services.nomad, (*run)->ns.str(), (*run)->name.str(), settle, stop);
  }
  if (run) return FeedOfKubernetesRun(services, *run, settle);
  if (services.nomad != nullptr && !asks_nomad_first && !name.job.empty() && run.error().code != Code::kAmbiguous) {
    // A periodic or parameterized job is no run, so the inventory does not have it.
    Result<RolloutFeedPtr> feed = FeedOfNomadJob(services.nomad, name.ns, name.job, settle, stop);
    if (feed || feed.error().code == Code::kInvalid) return feed;
  }
  return Failure(run.error());
}

}  // namespace runlens
