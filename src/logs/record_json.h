#pragma once

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/result.h"
#include "logs/record.h"

namespace runlens {

// One of the `records` of the logs route.
void WriteLogRecord(JsonWriter& json, const LogRecord& record);
// One of its `gaps`.
void WriteLogGap(JsonWriter& json, const LogGap& gap);
// The reverse of WriteLogRecord. The record keeps its id.
Result<LogRecord> ReadLogRecord(const Json& json);

}  // namespace runlens
