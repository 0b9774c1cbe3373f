#include "operations/censor.h"
#include "operations/explain.h"
#include "operations/read_runs.h"
#include "operations/reply.h"
#include "operations/table.h"

namespace runlens {
namespace {

// Only the kinds that this verdict rests on are worth a warning.
std::span<const Kind> KindsBehind(const Run& run) {
  static constexpr Kind kOfAnyRun[] = {Kind::kPod, Kind::kOwner, Kind::kWorkload, Kind::kNode, Kind::kEvent};
  return run.lifecycle == Lifecycle::kWaiting ? RunKinds() : kOfAnyRun;
}

Result<Reply> GetWhy(Services& services, const Request& request) {
  const Result<FoundRun> found = ReadRun(services, request);
  RETURN_IF_ERROR(found);
  ReadWhatExplains(services, found->run, request.stop);
  const Explained explained = ExplainRun(services, found->run, request.stop);
  const Run& run = *explained.run;
  const Verdict verdict = Censored(explained.verdict, run, request.sight);
  std::vector<std::string> errors =
      services.cluster.Gaps(services.cluster.TakeSnapshot(request.sight), KindsBehind(run), Scope(run.ns));
  errors.insert(errors.end(), verdict.errors.begin(), verdict.errors.end());

  JsonWriter json;
  BeginAnswer(json, explained.at, errors);
  json.Field("run_id", run.id)
      .Field("uid", run.uid)
      .Field("lifecycle", LifecycleName(run.lifecycle))
      .Field("final", run.final);
  WriteVerdictFields(json, verdict);
  return StreamOf(json.EndObject().Take());
}

}  // namespace

const Operation& WhyOperation() {
  static const Operation kOperation{
      .name = "why",
      .help = "Why one run waits or failed: its cause, the culprit, the evidence, and what to do next.",
      .parameters = OneRunParameters(),
      .reply_schema = R"json({"type": "object",
        "required": ["run_id", "lifecycle", "final", "cause", "summary", "culprit", "evidence", "next_steps", "errors"],
        "properties": {
          "observed_at": {"type": "string"}, "errors": {"$ref": "#/components/schemas/Errors"},
          "run_id": {"type": "string"}, "uid": {"type": "string"},
          "lifecycle": {"$ref": "#/components/schemas/Lifecycle"}, "final": {"type": "boolean"},
          "cause": {"type": ["string", "null"]},
          "summary": {"type": "string", "description": "One sentence."},
          "reason": {"type": "string", "description": "The same in a few words."},
          "culprit": {"type": ["object", "null"], "required": ["kind", "name"], "properties": {
            "kind": {"type": "string"}, "namespace": {"type": ["string", "null"]}, "name": {"type": "string"}}},
          "victims": {"type": "array", "items": {"type": "string"}, "description": "Pods that died because another did."},
          "evidence": {"type": "array", "items": {"type": "object", "required": ["source", "text"], "properties": {
            "source": {"type": "string"}, "label": {"type": ["string", "null"]}, "text": {"type": "string"}}}},
          "next_steps": {"type": "array", "items": {"type": "string"}}}})json",
      .handler = GetWhy,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
