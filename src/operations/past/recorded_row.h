#pragma once

#include "base/json/json_writer.h"
#include "history/records/record.h"
#include "inventory/visibility.h"
#include "rights/redaction.h"

// A record as replies show it.
namespace runlens {

// As much of the run as redaction and log stores need: its names, and those of its pods and nodes.
RunPtr RunOfRecord(const RunRecord& record);

// These write members of an object that the caller opens and closes.
// Those of an inventory run, redacted for `visibility`, and then the next.
void WriteRecordedRunFields(JsonWriter& json, const RunRecord& record, const Visibility& visibility);
// deleted_at and timeline.
void WriteTimelineFields(JsonWriter& json, const RunRecord& record);
// Those of `why`, but for its errors.
void WriteRecordedWhyFields(JsonWriter& json, const RunRecord& record, const RedactedVerdict& verdict);

}  // namespace runlens
