#include "cli/invocation.h"

#include <algorithm>
#include <utility>

#include "base/doorbell.h"
#include "base/notice.h"
#include "cli/stop_signals.h"
#include "cluster/read_runs.h"
#include "operations/fleet/invoke_fleet.h"
#include "operations/fleet/locate.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {

Invocation::Invocation(Arguments arguments, Arguments settings, std::string_view format, Wiring wiring)
    : arguments_(std::move(arguments)), settings_(std::move(settings)), format_(format), wiring_(std::move(wiring)) {}

Invocation::~Invocation() {
  // Freeing a large cluster object by object would be an eighth of the whole command. Only watches have to end.
  static auto& left_to_exit = *new std::vector<std::shared_ptr<Fleet>>;
  if (fleet_ != nullptr && !fleet_->IsWatching()) left_to_exit.push_back(std::move(fleet_));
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

Result<Fleet*> Invocation::fleet() {
  if (fleet_ == nullptr) {
    Result<std::shared_ptr<Fleet>> made = wiring_.make_fleet();
    RETURN_IF_ERROR(made);
    fleet_ = *std::move(made);
  }
  return fleet_.get();
}

Result<Services*> Invocation::services() {
  return clusters().and_then([](std::vector<Services*> all) { return OnlyClusterOf({.clusters = std::move(all)}); });
}

Result<std::vector<Services*>> Invocation::clusters() {
  RETURN_IF_ERROR(fleet());
  if (!fleet_->has_several()) return fleet_->members();
  if (!located_.empty()) return located_;
  const Arguments arguments = ArgumentsFor(TopOperation().parameters);
  if (!NamesRuns(arguments))
    return Fail(Code::kInvalid, "this command reads one cluster at a time; name it with a single --context");
  const Result<Location> location = Locate({.fleet = fleet_.get(),
                                            .clusters = fleet_->members(),
                                            .request = {.arguments = arguments, .stop = stop_.get_token()}});
  RETURN_IF_ERROR(location);
  for (const std::string& error : location->errors) Warn(error);
  located_ = location->clusters;
  return located_;
}

std::stop_token Invocation::CatchSignals() {
  if (signals_ == nullptr) signals_ = std::make_unique<StopSignals>(stop_);
  return stop_.get_token();
}

Result<Reply> Invocation::Ask(const Operation& operation, Arguments arguments) {
  // Bad usage is reported before any source is touched.
  RETURN_IF_ERROR(CheckArguments(operation.parameters, arguments));
  if (is_remote()) return wiring_.remote->Ask(operation, arguments, stop_.get_token());
  const Result<Fleet*> local = fleet();
  RETURN_IF_ERROR(local);
  return Invoke(operation, **local, {.arguments = std::move(arguments), .stop = stop_.get_token()});
}

Result<void> Invocation::FollowChanges(const Arguments& arguments,
                                       const std::function<Result<void>(const ChangeEvent&)>& on_event) {
  RETURN_IF_ERROR(CheckArguments(ChangeStream::Parameters(), arguments));
  if (is_remote()) return wiring_.remote->FollowChanges(arguments, on_event, CatchSignals());
  RETURN_IF_ERROR(fleet());
  const Cluster& first = fleet_->first().cluster;
  const std::stop_token stop = CatchSignals();

  Doorbell doorbell;
  const auto stream = OpenChanges(*fleet_, {.arguments = arguments, .stop = stop}, [&] { doorbell.Ring(); });
  RETURN_IF_ERROR(stream);
  fleet_->StartWatching({}, RunKinds());
  if (!fleet_->AwaitFirstRead(stop)) return {};
  if (!fleet_->has_several())
    RETURN_IF_ERROR(first.CheckAnswerable(first.TakeSnapshot(), kKindsThatMakeRuns, first.ScopeOf({})));
  for (; !stop.stop_requested(); doorbell.Await(1h, stop)) {
    for (auto events = (*stream)->Poll(); !events || !events->empty(); events = (*stream)->Poll()) {
      RETURN_IF_ERROR(events);
      for (const ChangeEvent& event : *events) RETURN_IF_ERROR(on_event(event));
    }
    if (first.IsRecorded()) break;
  }
  return {};
}

}  // namespace runlens
