#pragma once

#include <string_view>

#include "operations/operation.h"

namespace runlens {

// The schema of its reply, with the fields that merging adds.
std::string_view FleetSchemaOf(const Operation& operation);

}  // namespace runlens
