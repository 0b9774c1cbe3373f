#pragma once

#include "base/json/json_writer.h"
#include "operations/operation.h"

namespace runlens {

// Writes the members of the JSON Schema of `parameter` into an open object.
void WriteSchemaFields(JsonWriter& json, const Parameter& parameter);

}  // namespace runlens
