#include "operations/runs/run_filter.h"

#include <algorithm>
#include <iterator>

#include "base/text/strings.h"
#include "cluster/cluster.h"
#include "cluster/read_runs.h"
#include "inventory/find_run.h"
#include "model/openrl.h"
#include "operations/runs_elsewhere.h"

namespace runlens {
namespace {

bool Allows(const std::vector<std::string>& allowed, std::string_view value) {
  return allowed.empty() || std::ranges::count(allowed, value) > 0;
}

}  // namespace

Parameter NamespaceParameter() { return {.name = "namespace", .help = "Only this namespace."}; }

std::vector<Parameter> RunFilter::Parameters() {
  std::vector<Parameter> parameters = {
      NamespaceParameter(),
      {.name = "lifecycle",
       .help = "Only failed, waiting, placed, active or ended runs. Takes a list.",
       .repeated = true,
       .choices = {std::begin(kLifecycleNames), std::end(kLifecycleNames)},
       .usage = "--lifecycle NAME"},
      {.name = "cause",
       .help = "Only runs with these causes, such as waiting_for_quota.",
       .repeated = true,
       .choices = {CauseCodes().begin(), CauseCodes().end()},
       .usage = "--cause CODE"},
      {.name = "queue",
       .help = "Only runs in these LocalQueues or ClusterQueues.",
       .repeated = true,
       .usage = "--queue NAME"},
      {.name = "node", .help = "Only runs with a pod on these nodes.", .repeated = true, .usage = "--node NAME"},
      {.name = "kind",
       .help = "Only runs of these kinds. DaemonSets and static pods show only so.",
       .repeated = true,
       .usage = "--kind KIND"},
      {.name = "selector",
       .help = "Only runs whose labels, or those of one of their pods, match this label selector.",
       .usage = "-l,--selector SELECTOR"},
      {.name = "search", .help = "Only runs whose id contains this text.", .usage = "--search TEXT"},
  };
  std::ranges::move(SubmitterFilter::Parameters(), std::back_inserter(parameters));
  return parameters;
}

std::vector<Parameter> RunListParameters() {
  std::vector<Parameter> parameters = RunFilter::Parameters();
  parameters.push_back({"pods", "Add each run's pods and nodes.", Parameter::Type::kBoolean});
  return parameters;
}

Detail DetailOf(const Arguments& arguments) { return arguments.GetBoolean("pods") ? Detail::kWithPods : Detail::kRow; }

Result<RunFilter> RunFilter::From(const Request& request, const Cluster& cluster) {
  const Arguments& arguments = request.arguments;
  const auto all = [&](std::string_view name) {
    const std::vector<std::string_view> values = arguments.GetAll(name);
    return std::vector<std::string>(values.begin(), values.end());
  };
  Result<Selector> selector = Selector::Parse(arguments.Get("selector"));
  RETURN_IF_ERROR(selector);
  Result<SubmitterFilter> submitters = SubmitterFilter::From(request, cluster);
  RETURN_IF_ERROR(submitters);
  RunFilter filter;
  filter.submitters_ = *std::move(submitters);
  filter.scope_ = cluster.ScopeOf(arguments.Get("namespace"));
  filter.lifecycles_ = all("lifecycle");
  filter.causes_ = all("cause");
  filter.queues_ = all("queue");
  filter.nodes_ = all("node");
  filter.kinds_ = all("kind");
  filter.selector_ = *std::move(selector);
  filter.search_ = arguments.Get("search");
  filter.elsewhere_ = request.elsewhere;
  return filter;
}

void RunFilter::Read(Cluster& cluster, const std::stop_token& stop) const {
  ReadRuns(cluster, scope_, std::bind_front(&RunFilter::MayMatch, this), stop);
}

bool RunFilter::MayMatch(const Run& run) const {
  if (elsewhere_ != nullptr && elsewhere_->Has(run)) return false;
  if (!scope_.Contains(ListedUnder(run), run.ns) || !Allows(lifecycles_, LifecycleName(run.lifecycle))) return false;
  const auto names_its_kind = [&](const std::string& typed) { return NamesKind(typed, run.kind, run.group); };
  if (kinds_.empty() ? run.is_background : std::ranges::none_of(kinds_, names_its_kind)) return false;
  const auto is_on_node = [&](const RunPod& member) { return Allows(nodes_, member.pod->node); };
  if (!nodes_.empty() && std::ranges::none_of(run.pods, is_on_node)) return false;
  return run.IsSelectedBy(selector_) && submitters_.Matches(run.submitter) &&
         (ContainsIgnoringCase(run.id, search_) || ContainsIgnoringCase(TitleOf(run), search_));
}

bool RunFilter::Matches(const RunRow& row) const {
  return MayMatch(*row.run) && Allows(causes_, CauseCode(row.cause)) &&
         (Allows(queues_, row.run->local_queue) || Allows(queues_, row.cluster_queue));
}

}  // namespace runlens
