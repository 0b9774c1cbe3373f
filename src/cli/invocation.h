#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>
#include <vector>

#include "cli/output.h"
#include "cli/remote.h"
#include "operations/fleet/fleet.h"
#include "operations/operation.h"
#include "operations/runs/changes.h"

namespace runlens {

class StopSignals;

// One run of one command: what it was given, and whom it asks.
class Invocation {
 public:
  struct Wiring {
    std::unique_ptr<Remote> remote;  // Null unless the questions go to a server.
    std::function<Result<std::shared_ptr<Fleet>>()> make_fleet;
  };

  Invocation(Arguments arguments, Arguments settings, std::string_view format, Wiring wiring);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation();

  const Arguments& arguments() const { return arguments_; }
  // By the settings' keys, whether they came from a flag, a variable or the file.
  const Arguments& settings() const { return settings_; }
  std::string_view format() const { return format_; }
  Output& out() { return out_; }

  // Those of the command's arguments that `parameters` have a place for, and the namespace.
  Arguments ArgumentsFor(const std::vector<Parameter>& parameters) const;
  // Puts a question to this process's own sources, or to the server of --remote.
  Result<Reply> Ask(const Operation& operation, Arguments arguments);
  // Passes on changes of runs until it is stopped, `on_event` fails, or a recording has been told.
  Result<void> FollowChanges(const Arguments& arguments,
                             const std::function<Result<void>(const ChangeEvent&)>& on_event);

  const Wiring& wiring() const { return wiring_; }
  bool is_remote() const { return wiring_.remote != nullptr; }
  // Opens the sources at the first call. Not for a remote invocation.
  Result<Fleet*> fleet();
  // The only cluster, or those that have the run or the sweep that its arguments name. Warns of those that could not
  // be searched.
  Result<std::vector<Services*>> clusters();
  // The same for a command that reads one.
  Result<Services*> services();
  // From the first call on, SIGINT and SIGTERM request this stop instead of ending the process. A second one ends it.
  std::stop_token CatchSignals();

 private:
  Arguments arguments_;
  Arguments settings_;
  std::string_view format_;
  Wiring wiring_;
  Output out_;
  std::stop_source stop_;
  std::unique_ptr<StopSignals> signals_;
  std::shared_ptr<Fleet> fleet_;
  std::vector<Services*> located_;
};

}  // namespace runlens
