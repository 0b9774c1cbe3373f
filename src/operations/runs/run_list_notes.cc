#include "operations/runs/run_list_notes.h"

#include <algorithm>
#include <set>

#include "base/text/wording.h"
#include "cluster/gpu_totals.h"
#include "inventory/find_run.h"
#include "model/queue.h"

namespace runlens {
namespace {

using Names = std::vector<std::string_view>;

Names NamesOf(const Snapshot& snapshot, std::initializer_list<Kind> kinds) {
  Names names;
  for (const Kind kind : kinds) snapshot.ForEachObject(kind, [&](const Object& one) { names.push_back(one.name); });
  return names;
}

// A misspelled name must not pass for a quiet one. Unless `is_whole`, `names` are only those that the caller may know.
void NoteUnknown(std::string_view what, const Names& asked, const Names& names, bool is_whole,
                 std::vector<std::string>& errors) {
  for (const std::string_view name : asked) {
    if (name.empty() || std::ranges::count(names, name) > 0) continue;
    const std::string hint = DidYouMean(name, names);
    if (is_whole || !hint.empty()) errors.push_back(fmt::format("no {} \"{}\" was found{}", what, name, hint));
  }
}

void NoteUnknownQueues(const Snapshot& snapshot, const Names& asked, std::vector<std::string>& errors) {
  Names names = NamesOf(snapshot, {Kind::kClusterQueue, Kind::kLocalQueue});
  const bool is_whole = snapshot.WasRead(Kind::kClusterQueue);
  const auto is_unknown = [&](std::string_view name) { return std::ranges::count(names, name) == 0; };
  if (!is_whole && snapshot.visibility().SeesClusterQueues() && std::ranges::any_of(asked, is_unknown))
    errors.emplace_back("ClusterQueues were not read, so runs may be in that queue all the same");
  for (const LocalQueue* queue : snapshot.All<LocalQueue>()) {
    if (!is_whole) names.push_back(queue->cluster_queue);
  }
  NoteUnknown("queue", asked, names, is_whole, errors);
}

void NoteUnknownNodes(const Snapshot& snapshot, const Names& asked, std::vector<std::string>& errors) {
  const bool is_whole = snapshot.WasRead(Kind::kNode);
  Names names = NamesOf(snapshot, {Kind::kNode});
  if (!is_whole) snapshot.ForEachObject(Kind::kPod, [&](const Object& pod) { names.push_back(As<Pod>(&pod)->node); });
  NoteUnknown("node", asked, names, is_whole, errors);
}

void NoteUnknownKinds(const Snapshot& snapshot, Names asked, std::vector<std::string>& errors) {
  std::set<std::string_view> kinds;
  snapshot.ForEachRun([&](const RunPtr& run) {
    kinds.insert(run->kind);
    return true;
  });
  for (const std::string_view kind : kinds) std::erase_if(asked, [&](auto typed) { return NamesKind(typed, kind); });
  NoteUnknown("run of kind", asked, {kinds.begin(), kinds.end()}, false, errors);
}

void NoteUnknownSubmitters(const Snapshot& snapshot, const Names& asked, std::vector<std::string>& errors) {
  std::set<std::string_view> names;
  snapshot.ForEachRun([&](const RunPtr& run) {
    if (!run->submitter.empty()) names.insert(run->submitter);
    return true;
  });
  if (names.empty()) errors.emplace_back("no run here has a label or an annotation that names its submitter");
  NoteUnknown("submitter", asked, {names.begin(), names.end()}, false, errors);
}

// Nomad's namespaces are not listed, and a recording need not have Kubernetes'.
void NoteUnknownNamespace(const Cluster& cluster, const Snapshot& snapshot, const std::string& asked,
                          std::vector<std::string>& errors) {
  const Names listed = NamesOf(snapshot, {Kind::kNamespace});
  std::set<std::string_view> names(listed.begin(), listed.end());
  snapshot.ForEachRun([&](const RunPtr& run) {
    names.insert(run->ns);
    return true;
  });
  const bool is_whole = !listed.empty() && snapshot.visibility().SeesAllRuns() && snapshot.WasRead(Kind::kNamespace) &&
                        std::ranges::count(cluster.sources(), System::kNomad, &Source::system) == 0;
  NoteUnknown("namespace", {asked}, {names.begin(), names.end()}, is_whole, errors);
}

}  // namespace

bool PodsWereListed(const Cluster& cluster, const Snapshot& snapshot, const Scope& scope) {
  const auto has_listed = [&](const std::unique_ptr<Source>& source) {
    return snapshot.WasRead(Kind::kPod, scope.NamespaceIn(source->system()), source->system());
  };
  const auto is_of_pods = [](const Coverage& c) {
    return c.collection.kind == Kind::kPod && c.state != Coverage::State::kUnread;
  };
  const bool has_some =
      scope.NamespaceIn(System::kKubernetes).empty() && std::ranges::any_of(snapshot.coverage(), is_of_pods);
  return has_some || std::ranges::any_of(cluster.sources(), has_listed) ||
         (cluster.IsRecorded() && GpuTotals::Of(cluster, snapshot).knows_pods);
}

std::string NamespaceOf(const Cluster& cluster, const Scope& scope) {
  return scope.NamespaceIn(cluster.sources().front()->system());
}

std::vector<std::string> ErrorsOfRunList(const Cluster& cluster, const Snapshot& snapshot, const Arguments& arguments,
                                         bool is_empty) {
  const Scope scope = cluster.ScopeOf(arguments.Get("namespace"));
  std::vector<std::string> errors = cluster.Gaps(snapshot, RunKinds(), scope);
  if (cluster.IsRecorded() && errors.empty() && !PodsWereListed(cluster, snapshot, scope)) {
    errors.emplace_back("the input holds no pods, so runs show only what their owners say, and no nodes or GPUs held");
  }
  if (!is_empty || arguments.Has("cursor")) return errors;
  if (const std::string ns = NamespaceOf(cluster, scope); !ns.empty())
    NoteUnknownNamespace(cluster, snapshot, ns, errors);
  if (arguments.Has("queue")) NoteUnknownQueues(snapshot, arguments.GetAll("queue"), errors);
  if (arguments.Has("submitter") || arguments.GetBoolean("mine"))
    NoteUnknownSubmitters(snapshot, arguments.GetAll("submitter"), errors);
  if (arguments.Has("node")) NoteUnknownNodes(snapshot, arguments.GetAll("node"), errors);
  if (arguments.Has("kind")) NoteUnknownKinds(snapshot, arguments.GetAll("kind"), errors);
  return errors;
}

}  // namespace runlens
