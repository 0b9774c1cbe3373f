#pragma once

#include <memory>

#include "base/result.h"
#include "operations/operation.h"
#include "sources/common/source.h"

namespace runlens {

// OpenRL's records: from --openrl, or else from the last snapshot in --from that has them. Null if there are none.
Result<std::unique_ptr<Source>> WireOpenRl(const Arguments& settings);

}  // namespace runlens
