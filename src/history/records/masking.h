#pragma once

#include <string>
#include <string_view>

#include "history/records/record.h"

// Nothing is stored, or read from an older history, without passing these. Names of objects stay as they are.
namespace runlens {

void MaskRecord(RunRecord& record);
// For FailureRecord::log.
std::string MaskKeptLog(std::string_view log);

}  // namespace runlens
