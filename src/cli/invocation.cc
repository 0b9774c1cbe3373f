#include "cli/invocation.h"

#include <algorithm>
#include <utility>

#include "base/doorbell.h"
#include "cli/stop_signals.h"
#include "cluster/read_runs.h"
#include "operations/services.h"

namespace runlens {

Invocation::Invocation(Arguments arguments, Arguments settings, std::string_view format, Wiring wiring)
    : arguments_(std::move(arguments)), settings_(std::move(settings)), format_(format), wiring_(std::move(wiring)) {}

Invocation::~Invocation() {
  // Freeing a large cluster object by object would be an eighth of the whole command. Only watches have to end.
  static auto& left_to_exit = *new std::vector<std::shared_ptr<Services>>;
  if (services_ != nullptr && !services_->cluster.IsWatching()) left_to_exit.push_back(std::move(services_));
}

Arguments Invocation::ArgumentsFor(const std::vector<Parameter>& parameters) const {
  const auto takes = [&](std::string_view name) { return std::ranges::count(parameters, name, &Parameter::name) > 0; };
  Arguments chosen;
  if (takes("namespace") && settings_.Has("namespace")) chosen.Add("namespace", settings_.Get("namespace"));
  for (const auto& [name, value] : arguments_.values()) {
    if (takes(name)) chosen.Add(name, value);
  }
  return chosen;
}

Result<Services*> Invocation::services() {
  if (services_ == nullptr) {
    Result<std::shared_ptr<Services>> made = wiring_.make_services();
    RETURN_IF_ERROR(made);
    services_ = *std::move(made);
  }
  return services_.get();
}

std::stop_token Invocation::CatchSignals() {
  if (signals_ == nullptr) signals_ = std::make_unique<StopSignals>(stop_);
  return stop_.get_token();
}

Result<Reply> Invocation::Ask(const Operation& operation, Arguments arguments) {
  // Bad usage is reported before any source is touched.
  RETURN_IF_ERROR(CheckArguments(operation.parameters, arguments));
  if (is_remote()) return wiring_.remote->Ask(operation.name, arguments, stop_.get_token());
  const Result<Services*> local = services();
  RETURN_IF_ERROR(local);
  return Invoke(operation, **local, {.arguments = std::move(arguments), .stop = stop_.get_token()});
}

Result<void> Invocation::FollowChanges(const Arguments& arguments,
                                       const std::function<Result<void>(const ChangeEvent&)>& on_event) {
  RETURN_IF_ERROR(CheckArguments(ChangeStream::Parameters(), arguments));
  if (is_remote()) return wiring_.remote->FollowChanges(arguments, on_event, CatchSignals());
  const Result<Services*> local = services();
  RETURN_IF_ERROR(local);
  Cluster& cluster = (*local)->cluster;
  const std::stop_token stop = CatchSignals();

  Doorbell doorbell;
  const auto stream = ChangeStream::Open(**local, {.arguments = arguments, .stop = stop}, [&] { doorbell.Ring(); });
  RETURN_IF_ERROR(stream);
  cluster.StartWatching();
  if (!cluster.AwaitFirstRead(stop)) return {};
  RETURN_IF_ERROR(cluster.CheckAnswerable(cluster.TakeSnapshot(), kKindsThatMakeRuns, cluster.ScopeOf({})));
  for (; !stop.stop_requested(); doorbell.Await(1h, stop)) {
    for (auto events = (*stream)->Poll(); !events || !events->empty(); events = (*stream)->Poll()) {
      RETURN_IF_ERROR(events);
      for (const ChangeEvent& event : *events) RETURN_IF_ERROR(on_event(event));
    }
    if (cluster.IsRecorded()) break;
  }
  return {};
}

}  // namespace runlens
