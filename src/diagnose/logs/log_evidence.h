#pragma once

#include <string>
#include <vector>
#include "diagnose/logs/log_reading.h"
#include "model/verdict.h"

namespace runlens {

// For a status that keeps the end of a program's output.
LogFinding ReadFailureIn(std::string_view message);

// As Cite. Of a message that holds a stack trace, it gives the opening words and the exception.
std::string CiteStatus(std::string_view message);

// Adds the lines of `finding` to `evidence`, the first under `label`. `source` says whose they are.
void QuoteFinding(const LogFinding& finding, const LogQuote& source, std::string label,
                  std::vector<Evidence>& evidence);

}  // namespace runlens
