#pragma once

#include "base/io/embedded.h"

namespace runlens {

// The recording behind --demo, laid out as a snapshot: cluster.json and logs/<namespace>/<pod>/<container>.log.
EmbeddedFolder DemoFolder();

}  // namespace runlens
