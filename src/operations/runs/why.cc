#include "operations/past/past_run.h"
#include "operations/reply.h"
#include "operations/runs/named_run.h"
#include "operations/runs/sweep.h"
#include "operations/runs/why_answer.h"
#include "operations/services.h"
#include "operations/table.h"

namespace runlens {
namespace {

Result<WhyAnswer> AnswerForNamedRun(Services& services, const Request& request) {
  const Result<FoundRun> found = ReadRun(services.cluster, request);
  if (found) return AnswerWhy(services, found->run, request);
  const Result<PastRun> past = FindPastRun(services, request, found.error());
  RETURN_IF_ERROR(past);
  return AnswerFromRecord(past->record, past->errors, services.cluster.Now(), request.visibility);
}

Result<Reply> GetWhy(Services& services, const Request& request) {
  const bool is_sweep = ChoosesSweep(request.arguments);
  if (is_sweep && request.arguments.Has("run_id"))
    return Fail(Code::kInvalid, "name one run or give a selector, but not both");
  if (is_sweep) return ExplainSweep(services, request);
  if (!request.arguments.Has("run_id"))
    return Fail(Code::kInvalid, "run_id is required, or a selector for several runs");
  const Result<WhyAnswer> answer = AnswerForNamedRun(services, request);
  RETURN_IF_ERROR(answer);
  JsonWriter json;
  WriteWhyFields(BeginAnswer(json, answer->at), *answer);
  return StreamOf(json.EndObject().Take());
}

std::vector<Parameter> WhyParameters() {
  std::vector<Parameter> parameters = OneRunParameters();
  parameters.front().required = false;
  for (Parameter& parameter : SweepParameters()) parameters.push_back(std::move(parameter));
  return parameters;
}

}  // namespace

const Operation& WhyOperation() {
  static const Operation kOperation{
      .name = "why",
      .help =
          "Why one run waits or failed: its cause, the culprit, the evidence, and what to do next. With a selector, "
          "the same for a whole sweep, grouped by cause and error.",
      .parameters = WhyParameters(),
      .reply_schema = R"json({"anyOf": [
        {"allOf": [{"$ref": "#/components/schemas/Why"}], "type": "object",
          "required": ["observed_at", "expected_start"], "properties": {"observed_at": {"type": "string"},
            "expected_start": {"$ref": "#/components/schemas/ExpectedStart"}}},
        {"$ref": "#/components/schemas/Sweep"}]})json",
      .handler = GetWhy,
      .shows = Shows::kRunsAndLogs,
  };
  return kOperation;
}

}  // namespace runlens
