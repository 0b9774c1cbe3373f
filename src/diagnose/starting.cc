#include "diagnose/starting.h"

#include <algorithm>
#include "diagnose/logs/log_evidence.h"
#include "diagnose/own_trouble.h"
#include "diagnose/progress.h"
#include "diagnose/waiting/nodes/volumes.h"
#include "diagnose/words.h"

namespace runlens {

namespace {

const Pod* FindLongestStarting(const Run& run) {
  const Pod* oldest = nullptr;
  for (const RunPod& member : run.pods) {
    if (member.is_current && member.health == PodHealth::kStarting &&
        (oldest == nullptr || member.pod->started_at < oldest->started_at))
      oldest = member.pod.get();
  }
  return oldest;
}

}  // namespace

void AddWhatStartsSlowly(Inquiry& inquiry, Duration patience, Verdict& verdict) {
  const Pod* pod = inquiry.is_brief() ? nullptr : FindLongestStarting(inquiry.run);
  if (pod == nullptr) return;
  const bool is_slow = inquiry.snapshot.now() - std::max(pod->started_at, pod->created_at) >= patience;
  std::vector<const Event*> events = is_slow ? inquiry.AllEventsOf(*pod) : inquiry.snapshot.EventsOf(*pod);
  std::erase_if(events, [](const Event* e) {
    return e->is_warning ? e->reason == "FailedScheduling" : e->reason != "Pulling" && e->reason != "Pulled";
  });
  // A pull that has ended holds nothing up.
  if (!events.empty() && events.front()->reason != "Pulled")
    verdict.evidence.push_back(EvidenceOf(*events.front(), inquiry.snapshot));

  for (const Container& container : pod->spec->containers) {
    const ContainerStatus* status = pod->FindStatus(container.name);
    if (!is_slow || container.role != Container::Role::kInit || status == nullptr || !status->state.is_running())
      continue;
    const auto member = std::ranges::find(inquiry.run.pods, pod, [](const RunPod& of) { return of.pod.get(); });
    const LogReading* log = inquiry.Read({.pod = member->pod, .container = container.name});
    if (log != nullptr && log->finding)
      QuoteFinding(*log->finding, {pod->ns, pod->name, container.name}, "Its log", verdict.evidence);
  }
}

Verdict ExplainPlaced(Inquiry& inquiry) {
  if (std::optional<Verdict> unmounted = MountFails(inquiry)) return *std::move(unmounted);
  if (std::optional<Verdict> own = ExplainOwnTrouble(inquiry)) return *std::move(own);
  const Run& run = inquiry.run;
  Verdict verdict{.reason = DescribeProgress(inquiry)};
  if (inquiry.is_brief()) return verdict;
  const Pod* starting = FindLongestStarting(run);
  verdict.summary = Say("{} is starting{}: {}.", NameItself(run),
                        Since(starting == nullptr ? Time{} : starting->started_at, inquiry.snapshot), verdict.reason);
  AddWhatStartsSlowly(inquiry, kUsualStart, verdict);
  return verdict;
}

}  // namespace runlens
