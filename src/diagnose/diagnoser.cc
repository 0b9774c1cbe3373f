#include "diagnose/diagnoser.h"

#include <utility>

#include "diagnose/failed/failure.h"
#include "diagnose/nomad/nomad_verdict.h"
#include "diagnose/openrl_verdict.h"
#include "diagnose/settled.h"
#include "diagnose/waiting/waiting.h"

namespace runlens {
namespace {

Verdict ByLifecycle(Inquiry& inquiry) {
  if (std::optional<Verdict> verdict = ExplainNomadJob(inquiry)) return *std::move(verdict);
  if (std::optional<Verdict> verdict = ExplainOpenRlRun(inquiry)) return *std::move(verdict);
  switch (inquiry.run.lifecycle) {
    case Lifecycle::kFailed:
      return ExplainFailure(inquiry);
    case Lifecycle::kWaiting:
      return ExplainWait(inquiry);
    case Lifecycle::kPlaced:
      return ExplainPlaced(inquiry);
    case Lifecycle::kActive:
      return ExplainActive(inquiry);
    case Lifecycle::kEnded:
      break;
  }
  return ExplainEnded(inquiry);
}

Verdict Diagnose(Inquiry& inquiry) {
  Verdict verdict = ByLifecycle(inquiry);
  AddOpenRlContext(inquiry, verdict);
  return verdict;
}

}  // namespace

Verdict Diagnoser::Brief(const Run& run) {
  Inquiry inquiry{run, *snapshot_, surroundings_};
  return Diagnose(inquiry);
}

Explanation Diagnoser::Explain(const Run& run, const LogReadings& logs) {
  Inquiry inquiry{run, *snapshot_, surroundings_, &logs};
  Verdict verdict = Diagnose(inquiry);
  return {std::move(verdict), std::move(inquiry.wishes)};
}

}  // namespace runlens
