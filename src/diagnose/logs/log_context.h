#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "diagnose/logs/log_faults.h"
#include "diagnose/logs/log_lines.h"
#include "diagnose/logs/log_reading.h"

namespace runlens {

// The lines around a log's telling one, for where that is not enough.

inline constexpr Duration kTeardown = 30s;  // How long a dying process, or its peers, may go on printing.

struct Log {
  std::vector<CleanLine> lines;
  LogOutline outline;

  const CleanLine& LineOf(const LogFault& fault) const { return lines[fault.line]; }
};

// Bounded, and with secrets masked.
std::string Quotable(std::string_view text);

// Whether a line that has no level reads like an error.
bool IsComplaint(const CleanLine& line);
// The last two of those since the last step before the line at `index`.
std::vector<std::string> ComplaintsBefore(std::size_t index, const Log& log);

// Up to two earlier lines that explain `telling`.
std::vector<std::string> LeadUpTo(const LogFault& telling, const Log& log);

// Adds to the sequel the lines that its process wrote with the line at `index`, and that are nothing by themselves.
void AddRestOfMessage(std::size_t index, const Log& log, LogFinding& finding);

// Open MPI and its like end on an error between two rules, whose first sentence is the one that tells.
std::optional<std::size_t> StartOfLastBox(const Log& log);

}  // namespace runlens
