#include "operations/verdict_fields.h"

namespace runlens {

void WriteVerdictFields(JsonWriter& json, const Verdict& verdict) {
  json.FieldOrNull("cause", CauseCode(verdict.cause)).Field("summary", verdict.summary.ToString());
  json.Field("reason", verdict.reason.ToString()).Key("culprit");
  if (const std::optional<Reference>& culprit = verdict.culprit) {
    json.BeginObject()
        .Field("kind", culprit->kind)
        .FieldOrNull("namespace", culprit->ns)
        .Field("name", culprit->name)
        .EndObject();
  } else {
    json.Null();
  }
  json.ArrayField("victims", verdict.victims).Key("evidence").BeginArray();
  for (const Evidence& evidence : verdict.evidence) {
    json.BeginObject().Field("source", evidence.source).FieldOrNull("label", evidence.label);
    json.Field("text", evidence.text.ToString()).EndObject();
  }
  json.EndArray().Key("next_steps").BeginArray();
  for (const Phrase& step : verdict.next_steps) json.Value(step.ToString());
  json.EndArray();
}

}  // namespace runlens
