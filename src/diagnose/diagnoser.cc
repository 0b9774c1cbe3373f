#include "diagnose/diagnoser.h"

#include <utility>

#include <algorithm>
#include "diagnose/complaints.h"
#include "diagnose/deletion.h"
#include "diagnose/failed/failure.h"
#include "diagnose/multikueue/copy.h"
#include "diagnose/multikueue/manager.h"
#include "diagnose/nomad/nomad_verdict.h"
#include "diagnose/openrl_verdict.h"
#include "diagnose/own_trouble.h"
#include "diagnose/run_activity.h"
#include "diagnose/settled.h"
#include "diagnose/starting.h"
#include "diagnose/waiting/waiting.h"
#include "queues/find_queue.h"

namespace runlens {
namespace {

Verdict ByLifecycle(Inquiry& inquiry) {
  if (std::optional<Verdict> verdict = ExplainNomadJob(inquiry)) return *std::move(verdict);
  if (std::optional<Verdict> verdict = ExplainOpenRlRun(inquiry)) return *std::move(verdict);
  if (std::optional<Verdict> verdict = ExplainAdmittedOffer(inquiry)) return *std::move(verdict);
  if (std::optional<Verdict> verdict = PodsKeepBeingRecreated(inquiry)) return *std::move(verdict);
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
  if (std::optional<Verdict> delegated = ExplainDelegatedRun(inquiry)) return *std::move(delegated);
  Verdict verdict = ByLifecycle(inquiry);
  AddReasonOfSetback(inquiry, verdict);
  AddWorkerContext(inquiry, verdict);
  AddManagerContext(inquiry, verdict);
  AddOverdueDeletion(inquiry, verdict);
  AddOpenRlContext(inquiry, verdict);
  return verdict;
}

bool IsMissing(const Reference& named, const Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  if (named.kind == "Node") return snapshot.Find<Node>({}, named.name, inquiry.run.system) == nullptr;
  if (named.kind == "LocalQueue") return snapshot.Find<LocalQueue>(named.ns, named.name) == nullptr;
  if (named.kind == "ClusterQueue") return !FindQueue(snapshot, "clusterqueue/" + named.name.str(), {});
  return named.is_missing;
}

Phrase WithMissingMarked(const Phrase& phrase, const Inquiry& inquiry) {
  return phrase.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
    const auto* named = span.As<Reference>();
    if (named == nullptr || !IsMissing(*named, inquiry)) return std::nullopt;
    Reference missing = *named;
    missing.is_missing = true;
    return Phrase(span.text, std::move(missing));
  });
}

// Rules also name nodes that are gone and queues that never were, to which nobody should be sent.
void MarkMissing(const Inquiry& inquiry, Verdict& verdict) {
  if (verdict.culprit) verdict.culprit->is_missing = IsMissing(*verdict.culprit, inquiry);
  verdict.summary = WithMissingMarked(verdict.summary, inquiry);
  for (Evidence& evidence : verdict.evidence) evidence.text = WithMissingMarked(evidence.text, inquiry);
  for (Step& step : verdict.next_steps) step.text = WithMissingMarked(step.text, inquiry);
}

}  // namespace

Verdict Diagnoser::Brief(const Run& run) {
  Inquiry inquiry{run, *snapshot_, surroundings_};
  return Diagnose(inquiry);
}

Explanation Diagnoser::Explain(const Run& run, const LogReadings& logs, Lookups& lookups,
                               const ActivityLimits& limits) {
  Inquiry inquiry{run, *snapshot_, surroundings_, &logs, &lookups, limits};
  Verdict verdict = Diagnose(inquiry);
  MarkMissing(inquiry, verdict);
  std::ranges::copy(lookups.errors(), std::back_inserter(verdict.errors));
  return {std::move(verdict), std::move(inquiry.wishes), inquiry.lifecycle};
}

Explanation Diagnoser::FindProgress(const Run& run, const LogReadings& logs, Lookups& lookups,
                                    const ActivityLimits& limits) {
  Inquiry inquiry{run, *snapshot_, surroundings_, &logs, &lookups, limits};
  Verdict verdict{.progress = InquireIntoActivity(inquiry).progress};
  return {std::move(verdict), std::move(inquiry.wishes), std::nullopt};
}

}  // namespace runlens
