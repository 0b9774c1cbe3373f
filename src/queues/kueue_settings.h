#pragma once

#include "inventory/snapshot.h"
#include "model/kueue_config.h"

namespace runlens {

// Null unless Kueue's configuration was read.
const KueueSettings* FindKueueSettings(const Snapshot& snapshot);
// What to assume where it was not.
const KueueSettings& UsualKueueSettings();

}  // namespace runlens
