#include "history/records/hindsight.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {
namespace {

// "failed 2s ago" would now mislead.
Phrase Dated(const Phrase& phrase) {
  return phrase.Map([](const Phrase::Span& span) {
    const auto* age = span.As<Age>();
    return age == nullptr ? std::nullopt : std::optional(Phrase("at " + FormatRfc3339(age->of), *age));
  });
}

void Outlast(Verdict& verdict, Lasts lasts) {
  verdict.reason = Outlasting(verdict.reason, lasts);
  verdict.summary = Outlasting(verdict.summary, lasts);
  std::erase_if(verdict.next_steps, [&](const Step& step) { return step.lasts == lasts; });
  for (Step& step : verdict.next_steps) step.text = Outlasting(step.text, lasts);
  if (lasts == Lasts::kUntilPodsGo)
    std::erase_if(verdict.evidence, [](const Evidence& evidence) { return evidence.role == Evidence::kMeanwhile; });
}

// A Job counts a pod that is deleted as failed, and then has nothing to show for it.
const PodRecord* PodWhoseDeletionFailedIt(const RunRecord& record, Time failed_at) {
  constexpr Duration kControllersLag = 2min;
  const PodRecord* first = nullptr;
  for (const PodRecord& pod : record.pods) {
    if (pod.fate == Fate::kFailed) return nullptr;
    const bool went_then = IsSet(pod.stopped_at) && std::chrono::abs(failed_at - pod.stopped_at) <= kControllersLag;
    if (went_then && pod.fate == Fate::kNone && (first == nullptr || pod.stopped_at < first->stopped_at)) first = &pod;
  }
  return first;
}

}  // namespace

Verdict InHindsight(const FailureRecord& failure, const RunRecord& record) {
  Verdict verdict = failure.verdict;
  const Time failed_at = IsSet(record.head.completed_at) ? record.head.completed_at : failure.at;
  verdict.summary = Dated(verdict.summary);
  for (Evidence& evidence : verdict.evidence) evidence.text = Dated(evidence.text);
  Outlast(verdict, Lasts::kUntilStored);
  if (const PodRecord* pod =
          verdict.cause == Cause::kUnknown ? PodWhoseDeletionFailedIt(record, failure.at) : nullptr) {
    verdict.cause = Cause::kDisrupted;
    verdict.reason = "its pod was deleted before it ended";
    verdict.summary = Say("{} failed at {}: its pod {} was deleted before it ended.", NameItself(record),
                          FormatRfc3339(failed_at), pod->name);
    verdict.culprit = Reference{"Pod", record.ns, pod->name};
    verdict.next_steps = {"The API server's audit log says who deleted it."};
  }
  if (record.is_deleted()) Outlast(verdict, Lasts::kUntilDeleted);
  if (std::ranges::all_of(record.pods, &PodRecord::is_gone)) Outlast(verdict, Lasts::kUntilPodsGo);
  return verdict;
}

Evidence EvidenceOfEarlierFailure(const FailureRecord& failure) {
  return {Evidence::kPod, "Failed before",
          Say("at {}: {}", FormatRfc3339(failure.at), Outlasting(failure.verdict.reason, Lasts::kUntilPodsGo))};
}

}  // namespace runlens
