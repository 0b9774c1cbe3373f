#pragma once

#include "base/json/json_writer.h"
#include "model/run.h"

namespace runlens {

// The member `versions`, newest first: a Deployment's ReplicaSets, and those revisions of a StatefulSet or versions of
// a Nomad job that are the newest or still have pods. Empty for other kinds.
void WriteVersions(JsonWriter& json, const Run& run);

}  // namespace runlens
