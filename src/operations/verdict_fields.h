#pragma once

#include "base/json_writer.h"
#include "model/verdict.h"

namespace runlens {

// The members cause, summary, reason, culprit, victims, evidence and next_steps. Censor it first.
void WriteVerdictFields(JsonWriter& json, const Verdict& verdict);

}  // namespace runlens
