#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/object.h"

namespace runlens {

// The GPU hardware fault that a node's condition or event reports, for a sentence: "Xid 79 (fallen off the bus)".
// Nothing for Xids that applications cause, or that are harmless alone.
std::optional<std::string> ReadGpuFault(std::string_view message);

// The same for a condition that is true. It also knows the types that GPU health monitors set.
std::optional<std::string> ReadGpuFault(const Condition& condition);

}  // namespace runlens
