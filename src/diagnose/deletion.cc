#include "diagnose/deletion.h"

#include <algorithm>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/words.h"
#include "inventory/lifecycle.h"

namespace runlens {

namespace {

struct Holdup {
  Phrase by;
  std::vector<Step> steps;
};

Holdup ByFinalizer(const Object& held, std::string_view kind, const Run& run) {
  const Phrase whose = &held == run.root.get() ? Phrase() : Say(" of {} {}", kind, held.name);
  return {Say("finalizer {}{}", held.finalizers, whose),
          {"The controller that set the finalizer has to remove it. Check that controller before you remove the "
           "finalizer by hand.",
           Kubectl("describe", kind, held.name, held.ns)}};
}

// A pod goes once its kubelet has stopped it and its finalizers are off. Its owner can be waiting for that.
Holdup FindHoldup(const Inquiry& inquiry, const Object& deleted) {
  const Run& run = inquiry.run;
  for (const RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (!pod.is_deleting() || !pod.holds_resources()) continue;
    const Node* node = inquiry.snapshot.NodeOf(pod);
    const bool is_down = member.health == PodHealth::kLost || (node != nullptr && !node->is_ready());
    if (!is_down && !pod.finalizers.empty() &&
        std::ranges::none_of(pod.statuses, &ContainerState::is_running, &ContainerStatus::state))
      continue;
    return {Say("node {}, which {} pod {}", NameNode(pod.node),
                is_down ? "is not ready, and so cannot confirm that it stopped" : "has not stopped", pod.name),
            {KubectlOnNode("describe node", pod.node)}};
  }
  for (const RunPod& member : run.pods) {
    if (member.pod->is_deleting() && !member.pod->finalizers.empty()) return ByFinalizer(*member.pod, "pod", run);
  }
  for (const WorkloadPtr& workload : run.workloads) {
    if (workload->is_deleting() && !workload->finalizers.empty() && deleted.finalizers == "foregroundDeletion")
      return ByFinalizer(*workload, "workload", run);
  }
  if (deleted.finalizers.empty()) return {"something that was not read"};
  return ByFinalizer(deleted, run.typed_kind(), run);
}

}  // namespace

std::optional<Verdict> DeletionIsStuck(const Inquiry& inquiry) {
  const Run& run = inquiry.run;
  const Object* deleted = FindOverdueDeletion(run, inquiry.snapshot.now());
  if (deleted == nullptr) return std::nullopt;
  Holdup holdup = FindHoldup(inquiry, *deleted);
  Verdict verdict{.cause = Cause::kStuckDeleting, .reason = Say("deleted, but held by {}", holdup.by)};
  if (run.gpus_held > 0) verdict.reason += "; holds " + Count(run.gpus_held, "GPU");
  if (inquiry.is_brief()) return verdict;
  verdict.summary = Say("{} should have been removed{}: it is {}.", NameItself(run),
                        Ago(deleted->deletion_due_at, inquiry.snapshot), verdict.reason);
  std::vector<const Object*> subjects{deleted};
  for (const RunPod& member : run.pods) subjects.push_back(member.pod.get());
  for (const Object* subject : subjects) {
    const std::vector<const Event*> events = inquiry.snapshot.EventsOf(*subject);
    if (verdict.evidence.empty() && !events.empty() && events.front()->last_at >= deleted->deletion_due_at)
      verdict.evidence.push_back(EvidenceOf(*events.front(), inquiry.snapshot));
  }
  verdict.next_steps = std::move(holdup.steps);
  return verdict;
}

void AddOverdueDeletion(const Inquiry& inquiry, Verdict& verdict) {
  const Run& run = inquiry.run;
  if (inquiry.is_brief() || run.lifecycle > Lifecycle::kWaiting) return;
  const Time now = inquiry.snapshot.now();
  const Object* deleted = FindOverdueDeletion(run, now);
  for (const RunPod& member : run.pods) {
    if (deleted == nullptr && member.pod->is_deleting() && member.pod->deletion_due_at + kDeletionLeeway < now)
      deleted = member.pod.get();
  }
  if (deleted == nullptr || verdict.cause == Cause::kNodeLost) return;
  Holdup holdup = FindHoldup(inquiry, *deleted);
  verdict.evidence.push_back({Evidence::kPod, "Still there",
                              Say("{} should have been removed{}, but is held by {}.", deleted->name,
                                  Ago(deleted->deletion_due_at, inquiry.snapshot), holdup.by),
                              Evidence::kMeanwhile});
  if (verdict.next_steps.empty()) verdict.next_steps = std::move(holdup.steps);
}

}  // namespace runlens
