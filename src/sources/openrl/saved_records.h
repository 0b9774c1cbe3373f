#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sources/common/source.h"

// OpenRL's records in a snapshot's folder.
namespace runlens {

inline constexpr std::string_view kOpenRlFile = "openrl.json";

// The text of that file. It has only what runlens reads of each record, and what the read of them lacked.
std::string FormatOpenRlRecords(const Batch& records);
Result<Batch> ParseOpenRlRecords(std::string_view text);

// Gives `records` and never changes.
std::unique_ptr<Source> MakeSavedOpenRlSource(Batch records);

}  // namespace runlens
