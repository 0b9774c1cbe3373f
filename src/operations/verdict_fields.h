#pragma once

#include "base/json_writer.h"
#include "operations/censor.h"

namespace runlens {

// The members cause, summary, reason, culprit, victims, evidence and next_steps, with their typed forms.
void WriteVerdictFields(JsonWriter& json, const RedactedVerdict& redacted);

}  // namespace runlens
