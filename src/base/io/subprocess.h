#pragma once

#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace runlens {

struct Subprocess {
  std::string command;  // Looked for on PATH unless it has a slash. No shell is involved.
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;  // Added to our own. The last of a name wins.
  bool inherits_input = false;
  bool is_quiet = false;  // Its standard error is dropped.
  Duration timeout;
};

// Runs `process` to its end and returns its standard output. Unless it is quiet, its standard error is ours, so that
// prompts show. An error gives the cause alone, and is kNotFound if there is no such program.
Result<std::string> RunForOutput(const Subprocess& process, const std::stop_token& stop);

}  // namespace runlens
