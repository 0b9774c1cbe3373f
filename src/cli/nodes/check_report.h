#pragma once

#include <string>

#include "cluster/await_nodes.h"

// The result of `check`, for programs.
namespace runlens {

// To the millisecond.
double RoundedSeconds(Duration duration);

std::string CheckAsJson(const CheckReport& report, Time now);

}  // namespace runlens
