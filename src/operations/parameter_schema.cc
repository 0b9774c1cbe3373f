#include "operations/parameter_schema.h"

namespace runlens {

void WriteSchemaFields(JsonWriter& json, const Parameter& parameter) {
  if (parameter.repeated) json.Field("type", "array").Key("items").BeginObject();
  switch (parameter.type) {
    case Parameter::Type::kString:
      json.Field("type", "string").Field("maxLength", parameter.max_length);
      if (!parameter.choices.empty()) json.ArrayField("enum", parameter.choices);
      break;
    case Parameter::Type::kInteger:
      json.Field("type", "integer").Field("minimum", parameter.minimum);
      if (parameter.maximum != INT64_MAX) json.Field("maximum", parameter.maximum);
      break;
    case Parameter::Type::kBoolean:
      json.Field("type", "boolean");
      break;
  }
  if (parameter.repeated) json.EndObject();
}

}  // namespace runlens
