#pragma once

#include <string>

#include "cluster/await_nodes.h"

namespace runlens {

// A test case for each node, and one for the verdict where no node accounts for it.
std::string CheckAsJunit(const Result<CheckReport>& report);

}  // namespace runlens
