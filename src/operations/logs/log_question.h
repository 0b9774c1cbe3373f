#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "logs/store.h"
#include "operations/logs/log_parameters.h"

namespace runlens {

// The arguments of `logs`, checked and resolved against the inventory.
struct LogQuestion {
  RunPtr run;           // Null for a sweep.
  std::string subject;  // Of a sweep.
  LogStorePtr store;
  Visibility visibility;
  LogQuery query;
  bool is_about_client = false;
  bool is_past = false;           // Its pods are gone, so there is nothing to follow.
  std::vector<std::string> gaps;  // Why pods may be missing.
  // Set where there is nothing to ask the store. An error says that lines exist, but cannot be had.
  std::optional<Result<std::string>> why_no_lines;
  // The same, for when the store has been asked and has no line.
  std::optional<Result<std::string>> why_none_found;
  std::vector<RunPod> remembered_pods;  // Those that history has seen.
  // Starts following a sweep. What that leaves out is added to `problems`.
  std::function<FollowSource(std::shared_ptr<std::vector<std::string>> problems)> follow_sweep;
};

// `request` must have passed CheckArguments. The question must not outlive `services`.
Result<LogQuestion> ResolveLogQuestion(Services& services, const Request& request);

// The question's lines, oldest first, honouring the arguments `tail` and `follow`. Must not outlive `services`.
std::unique_ptr<LogReader> ReadLogLines(Services& services, const LogQuestion& question, const Arguments& arguments);

}  // namespace runlens
