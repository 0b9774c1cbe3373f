#include "operations/run_list_notes.h"

#include <algorithm>

#include "base/wording.h"
#include "operations/gpu_totals.h"

namespace runlens {
namespace {

struct NamedFilter {
  std::string_view parameter;
  std::vector<Kind> kinds;  // Of the objects that its values name.
};

// A misspelled name must not pass for a quiet queue or node.
void NoteUnknownNames(const NamedFilter& filter, const Snapshot& snapshot, const Arguments& arguments,
                      std::vector<std::string>& errors) {
  std::vector<std::string_view> names;
  for (const Kind kind : filter.kinds)
    snapshot.ForEachObject(kind, [&](const Object& object) { names.push_back(object.name); });
  for (const std::string_view name : arguments.GetAll(filter.parameter)) {
    if (std::ranges::count(names, name) > 0) continue;
    const std::vector<std::string> near = NearNames(name, names, 1);
    if (snapshot.WasRead(filter.kinds.front())) {
      errors.push_back(fmt::format("no {} \"{}\" was found{}", filter.parameter, name,
                                   near.empty() ? "" : "; did you mean " + near.front() + "?"));
    } else if (filter.parameter == "queue" && snapshot.sight().SeesClusterQueues()) {
      errors.emplace_back("ClusterQueues were not read, so runs may be in that queue all the same");
    }
  }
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
  NoteUnknownNames({"queue", {Kind::kClusterQueue, Kind::kLocalQueue}}, snapshot, arguments, errors);
  NoteUnknownNames({"node", {Kind::kNode}}, snapshot, arguments, errors);
  return errors;
}

}  // namespace runlens
