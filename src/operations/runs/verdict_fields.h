#pragma once

#include "base/json/json_writer.h"
#include "rights/redaction.h"

namespace runlens {

// The members cause, summary, reason, culprit, victims, evidence and next_steps, with their typed forms.
void WriteVerdictFields(JsonWriter& json, const RedactedVerdict& redacted);

// The field `progress`.
void WriteProgress(JsonWriter& json, const std::optional<Progress>& progress);

}  // namespace runlens
