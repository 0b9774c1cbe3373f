#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "operations/operation.h"

namespace runlens {

Parameter SortParameter();

// Puts the first `count` of `runs` in the order that a value of that parameter names. Ties go newest first.
void SortRuns(std::vector<RunPtr>& runs, std::string_view sort, std::size_t count);

}  // namespace runlens
