#pragma once

#include <vector>

#include "logs/store.h"
#include "operations/operation.h"

namespace runlens {

const std::vector<Parameter>& LogParameters();

// Refuses a question about neither a run nor a selector, or about both.
Result<void> CheckLogSubject(const Arguments& arguments);

// Refuses, by name, a bad time or severity and arguments that exclude each other.
Result<LogFilter> ParseLogFilter(const Arguments& arguments, Time now);

}  // namespace runlens
