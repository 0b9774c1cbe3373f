#pragma once

#include <memory>

#include "base/result.h"
#include "logs/stores.h"
#include "operations/operation.h"
#include "sources/common/source.h"

namespace runlens {

// OpenRL's records: from --openrl, or else from `recording`, which can be empty. Null if there are none.
Result<std::unique_ptr<Source>> WireOpenRl(const Arguments& settings, const RecordedFiles& recording);

}  // namespace runlens
