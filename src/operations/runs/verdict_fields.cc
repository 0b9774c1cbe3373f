#include "operations/runs/verdict_fields.h"
#include "operations/reply.h"

namespace runlens {

namespace {

void WriteReference(JsonWriter& json, const Reference& reference) {
  json.BeginObject().Field("kind", reference.kind).FieldOrNull("namespace", reference.ns).Field("name", reference.name);
  json.FieldOrNull("run_id", reference.run_id).EndObject();
}

void WriteParts(JsonWriter& json, const Phrase& phrase) {
  json.BeginArray();
  for (const Phrase::Span& span : phrase.spans()) {
    json.BeginObject().Field("text", span.text);
    if (const auto* reference = span.As<Reference>()) WriteReference(json.Key("reference"), *reference);
    if (const auto* age = span.As<Age>()) WriteUnixTime(json, "time", age->of);
    json.EndObject();
  }
  json.EndArray();
}

void WriteEvidence(JsonWriter& json, const Evidence& evidence) {
  const auto* quote = evidence.text.Find<LogQuote>();
  json.BeginObject().Field("source", kEvidenceSources[evidence.source]).FieldOrNull("label", evidence.label);
  json.Field("text", evidence.text.ToString()).FieldOrNull("pod", quote == nullptr ? Text() : quote->pod);
  WriteParts(json.FieldOrNull("container", quote == nullptr ? Text() : quote->container).Key("parts"), evidence.text);
  json.EndObject();
}

}  // namespace

void WriteVerdictFields(JsonWriter& json, const RedactedVerdict& redacted) {
  const Verdict& verdict = *redacted;
  json.FieldOrNull("cause", CauseCode(verdict.cause)).Field("summary", verdict.summary.ToString());
  WriteParts(json.Key("summary_parts"), verdict.summary);
  json.Field("reason", verdict.reason.ToString()).Key("culprit");
  if (verdict.culprit) {
    WriteReference(json, *verdict.culprit);
  } else {
    json.Null();
  }
  json.ArrayField("victims", verdict.victims).Key("evidence").BeginArray();
  for (const Evidence& evidence : verdict.evidence) WriteEvidence(json, evidence);
  json.EndArray().Key("next_steps").BeginArray();
  for (const Step& step : verdict.next_steps) json.Value(step.text.ToString());
  json.EndArray().Key("steps").BeginArray();
  for (const Step& step : verdict.next_steps) {
    json.BeginObject().Field("kind", step.program == Step::Program::kNone ? "advice" : "command");
    json.FieldOrNull("program", kStepPrograms[static_cast<std::size_t>(step.program)]);
    json.Field("text", step.text.ToString()).EndObject();
  }
  json.EndArray();
}

}  // namespace runlens
