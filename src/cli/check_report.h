#pragma once

#include <string>

#include "operations/await_nodes.h"

// The result of `check`, for programs.
namespace runlens {

// "passed", "failed", "timed_out" or "interrupted".
std::string_view OutcomeName(CheckReport::Outcome outcome);

std::string CheckAsJson(const CheckReport& report, Time now);
// A test case for each node, and one for the verdict where no node accounts for it.
std::string CheckAsJunit(const Result<CheckReport>& report);

}  // namespace runlens
