#include "operations/runs/verdict_fields.h"
#include "operations/reply.h"

namespace runlens {

namespace {

void WriteReference(JsonWriter& json, const Reference& reference) {
  json.BeginObject().Field("kind", reference.kind).FieldOrNull("namespace", reference.ns).Field("name", reference.name);
  json.FieldOrNull("run_id", reference.run_id);
  if (reference.is_missing) json.Field("missing", true);
  json.EndObject();
}

// Restricted words that redaction has left in are the caller's to see, and so is what they name.
std::optional<Phrase> WordsWithin(const Phrase::Span& span) {
  const auto* restricted = span.As<Restricted>();
  return restricted != nullptr && restricted->words != nullptr ? std::optional(*restricted->words) : std::nullopt;
}

void WriteParts(JsonWriter& json, const Phrase& phrase) {
  const Phrase opened = phrase.Map(WordsWithin);
  json.BeginArray();
  for (const Phrase::Span& span : opened.spans()) {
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

void WriteProgress(JsonWriter& json, const std::optional<Progress>& progress) {
  if (json.Key("progress"); !progress) {
    json.Null();
    return;
  }
  json.BeginObject().Field("step", progress->step).Field("total", progress->total);
  json.Field("unit", kProgressUnits[static_cast<std::size_t>(progress->unit)]);
  json.Field("steps_per_second", progress->steps_per_second);
  WriteUnixTime(json, "last_step_at", progress->last_step_at);
  WriteUnixTime(json, "expected_end", progress->expected_end);
  json.EndObject();
}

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
  WriteProgress(json, verdict.progress);
  json.ArrayField("victims", verdict.victims).Key("evidence").BeginArray();
  for (const Evidence& evidence : verdict.evidence) WriteEvidence(json, evidence);
  json.EndArray().Key("next_steps").BeginArray();
  for (const Step& step : verdict.next_steps) json.Value(step.text.ToString());
  json.EndArray().Key("steps").BeginArray();
  for (const Step& step : verdict.next_steps) {
    json.BeginObject().Field("kind", step.program == Step::Program::kNone ? "advice" : "command");
    json.FieldOrNull("program", kStepPrograms[static_cast<std::size_t>(step.program)]);
    WriteParts(json.Field("text", step.text.ToString()).Key("parts"), step.text);
    json.EndObject();
  }
  json.EndArray();
}

}  // namespace runlens
