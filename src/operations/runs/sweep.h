#pragma once

#include <string>
#include <vector>

#include "operations/operation.h"

namespace runlens {

// The parameters that choose the runs of a sweep.
std::vector<Parameter> SweepParameters();
bool ChoosesSweep(const Arguments& arguments);
// How its runs were chosen, to follow "50 runs match".
std::string DescribeChoice(const Arguments& arguments);

// `why` for many runs: groups of those that fared alike, each with the whole answer for one of them.
Result<Reply> ExplainSweep(Services& services, const Request& request);

}  // namespace runlens
