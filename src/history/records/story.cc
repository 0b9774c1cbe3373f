#include "history/records/story.h"

#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/wording.h"
#include "history/records/hindsight.h"

namespace runlens {
namespace {

std::string_view Doing(Lifecycle lifecycle) {
  if (lifecycle == Lifecycle::kWaiting) return "waiting";
  return lifecycle == Lifecycle::kPlaced ? "starting" : "running";
}

// A start for each time that it went from no running pod to one, and a restart for a pod that took a failed one's
// place.
void AddStarts(const RunRecord& record, std::vector<Moment>& timeline) {
  std::vector<const PodRecord*> pods;
  for (const PodRecord& pod : record.pods) {
    if (IsSet(pod.running_at)) pods.push_back(&pod);
  }
  std::ranges::stable_sort(pods, {}, &PodRecord::running_at);
  Time busy_until;
  std::vector<const PodRecord*> failed;
  for (const PodRecord* pod : pods) {
    const auto replaced = std::ranges::find_if(failed, [&](const PodRecord* other) {
      return other->rank == pod->rank && other->role == pod->role && other->ended_at <= pod->began_at;
    });
    if (replaced != failed.end()) {
      timeline.push_back({pod->running_at, "restarted", fmt::format("{} replaces {}", pod->name, (*replaced)->name)});
      failed.erase(replaced);
    } else if (pod->running_at > busy_until) {
      timeline.push_back({pod->running_at, "started", fmt::format("{} on {}", pod->name, pod->node)});
    }
    busy_until = std::max(busy_until, IsSet(pod->ended_at) ? pod->ended_at : Time::max());
    if (pod->fate == Fate::kFailed && IsSet(pod->ended_at)) failed.push_back(pod);
  }
}

std::string HowItEnded(const RunStatus& status) {
  if (status.lifecycle == Lifecycle::kFailed) return fmt::format("failed: {}", CauseCode(status.cause));
  return std::string(status.cause == Cause::kNone ? "succeeded" : CauseCode(status.cause));
}

std::string WhenItWent(const RunRecord& record) {
  if (!IsSet(record.unseen_since)) return "at " + FormatRfc3339(record.deleted_at);
  return fmt::format("between {} and {}, while nothing was recording", FormatRfc3339(record.unseen_since),
                     FormatRfc3339(record.deleted_at));
}

}  // namespace

RunStatus StatusOf(const RunRecord& record) {
  RunStatus status = record.head.status;
  if (status.lifecycle == Lifecycle::kFailed && record.failure) {
    Verdict verdict = InHindsight(*record.failure, record);
    status.cause = verdict.cause;
    status.reason = std::move(verdict.reason);
  }
  if (!record.is_deleted() && !IsSet(record.stopped_at)) return status;
  status.final = true;
  if (status.lifecycle == Lifecycle::kFailed || status.lifecycle == Lifecycle::kEnded) return status;
  const std::string_view doing = Doing(status.lifecycle);
  if (IsSet(record.unseen_since) && !IsSet(record.stopped_at))
    return {Lifecycle::kEnded, Cause::kUnknown, Say("went while nothing was recording; last seen {}", doing), true};
  const Phrase detail = status.cause == Cause::kNone ? Phrase() : Say(": {}", status.reason);
  return {Lifecycle::kEnded, Cause::kStopped, Say("deleted while {}{}", doing, detail), true};
}

Time OverAt(const RunRecord& record) {
  const RunHead& head = record.head;
  if (head.status.final && IsSet(head.completed_at)) return head.completed_at;
  return record.deleted_at;
}

std::vector<Moment> TimelineOf(const RunRecord& record) {
  std::vector<Moment> timeline;
  if (IsSet(record.created_at)) timeline.push_back({record.created_at, "created"});
  // Within one second, an admission comes before a start, and a start before what befalls it.
  const auto is_admission = [](const Moment& moment) { return moment.event == "admitted"; };
  std::ranges::copy_if(record.moments, std::back_inserter(timeline), is_admission);
  AddStarts(record, timeline);
  std::ranges::remove_copy_if(record.moments, std::back_inserter(timeline), is_admission);
  const Lifecycle lifecycle = record.head.status.lifecycle;
  if (IsSet(record.head.completed_at) && (lifecycle == Lifecycle::kEnded || lifecycle == Lifecycle::kFailed))
    timeline.push_back({record.head.completed_at, "ended", HowItEnded(StatusOf(record))});
  if (record.is_deleted())
    timeline.push_back({record.deleted_at, "deleted", IsSet(record.unseen_since) ? WhenItWent(record) : ""});
  std::ranges::stable_sort(timeline, {}, &Moment::at);
  return timeline;
}

Verdict LastVerdictOn(const RunRecord& record) {
  const RunStatus status = StatusOf(record);
  Verdict verdict{.cause = status.cause, .reason = status.reason};
  const bool has_failed = status.lifecycle == Lifecycle::kFailed;
  if (has_failed && record.failure) {
    verdict = InHindsight(*record.failure, record);
    if (!record.failure->log_pod.empty())
      verdict.next_steps.emplace_back(Step::Program::kRunlens, Say("runlens logs {} --pod {}", ShellWord(record.uid),
                                                                   ShellWord(record.failure->log_pod)));
  } else {
    verdict.summary = Say("{} {}: {}.", NameItself(record), has_failed ? "failed" : "ended", status.reason);
    if (has_failed) verdict.errors.emplace_back("it was deleted before its logs could be read");
    if (!record.nodes.empty()) verdict.evidence.push_back({Evidence::kPod, "Ran on", ListInWords(record.nodes)});
    if (record.failure) verdict.evidence.push_back(EvidenceOfEarlierFailure(*record.failure));
  }
  if (record.is_deleted()) verdict.evidence.push_back({Evidence::kOwner, "Deleted", WhenItWent(record)});
  return verdict;
}

}  // namespace runlens
