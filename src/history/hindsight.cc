#include "history/hindsight.h"

#include <algorithm>

#include "base/strings.h"

namespace runlens {
namespace {

// `edit` is given each stretch of the phrase's own words, until it returns true.
template <typename Edit>
Phrase Edited(const Phrase& phrase, Edit edit) {
  Phrase edited;
  bool is_done = false;
  for (Phrase::Span span : phrase.spans()) {
    if (!is_done && !span.reference) is_done = edit(span.text);
    edited += span.reference ? Phrase(span.text, *span.reference) : span.text;
  }
  return edited;
}

Phrase Replaced(const Phrase& phrase, std::string_view from, std::string_view to) {
  return Edited(phrase, [&](std::string& text) {
    const std::size_t place = text.find(from);
    if (place != std::string::npos) text.replace(place, from.size(), to);
    return place != std::string::npos;
  });
}

// "failed 2s ago" would now mislead.
Phrase Dated(const Phrase& summary, Time failed_at) {
  return Edited(summary, [&](std::string& text) {
    const std::size_t ago = text.find(" ago");
    if (ago == std::string::npos || ago == 0) return false;
    const std::size_t start = text.rfind(' ', ago - 1) + 1;
    text.replace(start, ago + 4 - start, "at " + FormatRfc3339(failed_at));
    return true;
  });
}

// What the run still did, such as "holds 4 idle GPUs", is both evidence and the last part of its reason.
void DropMeanwhile(Verdict& verdict) {
  if (std::erase_if(verdict.evidence, [](const Evidence& evidence) { return evidence.label == "Meanwhile"; }) == 0)
    return;
  const std::string reason = verdict.reason.ToString();
  if (const std::size_t last = reason.rfind("; "); last != std::string::npos)
    verdict.reason = Replaced(verdict.reason, reason.substr(last), "");
}

// What a command was to look at is gone, and the name can be another run's by now.
void DropCommands(Verdict& verdict) {
  std::erase_if(verdict.next_steps, [](const Phrase& step) {
    const std::string text = step.ToString();
    return text.starts_with("kubectl ") || text.starts_with("nomad ") || text.starts_with("runlens ") ||
           text.ends_with(':');
  });
}

void DropHopeOfMending(Verdict& verdict) {
  verdict.summary = Replaced(verdict.summary, " is failing: ", " was failing when it was deleted: ");
  for (Phrase& step : verdict.next_steps) step = Replaced(step, "Mend it in place with", "Submit it again with");
  std::erase_if(verdict.next_steps, [](const Phrase& step) { return Contains(step.ToString(), " in place"); });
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
  verdict.summary = Dated(verdict.summary, failed_at);
  DropCommands(verdict);
  if (const PodRecord* pod =
          verdict.cause == Cause::kUnknown ? PodWhoseDeletionFailedIt(record, failure.at) : nullptr) {
    verdict.cause = Cause::kDisrupted;
    verdict.reason = "its pod was deleted before it ended";
    verdict.summary = Say("{} failed at {}: its pod {} was deleted before it ended.", record.run_id,
                          FormatRfc3339(failed_at), pod->name);
    verdict.culprit = Reference{"Pod", record.ns, pod->name};
    verdict.next_steps = {"The API server's audit log says who deleted it."};
  }
  if (record.is_deleted()) DropHopeOfMending(verdict);
  if (std::ranges::all_of(record.pods, &PodRecord::is_gone)) DropMeanwhile(verdict);
  return verdict;
}

Evidence EvidenceOfEarlierFailure(const FailureRecord& failure) {
  Verdict verdict = failure.verdict;
  DropMeanwhile(verdict);
  return {"pod", "Failed before", Say("at {}: {}", FormatRfc3339(failure.at), verdict.reason)};
}

}  // namespace runlens
