#pragma once

#include "base/json/json.h"
#include "history/records/record.h"

namespace runlens {

// Version 1 kept a run's row as the API's JSON and its verdict as finished words. This gives `record`, which was
// decoded from `stored`, the types that those stood for. The words that it looks for are that version's, and never
// change.
void UpgradeFromVersion1(const Json& stored, RunRecord& record);

}  // namespace runlens
