#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/batch.h"
#include "model/openrl.h"

namespace runlens {

// Reads the JSON at open_rl:model_meta:<id>, with OpenRL's own defaults. The error names a field, never its value.
Result<OpenRlRecord> DecodeOpenRlRecord(std::string_view id, std::string_view text);
// A line for `errors` about such a failure.
std::string DescribeUnreadable(std::string_view id, const Error& error);

// The one collection that all records are in.
inline Collection OpenRlRecords() { return {System::kOpenRl, Kind::kOwner, "OpenRL runs", ""}; }

}  // namespace runlens
