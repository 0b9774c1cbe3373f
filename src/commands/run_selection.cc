#include "commands/run_selection.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text/wording.h"
#include "inventory/selection_note.h"

namespace runlens {
namespace {

bool Competes(const Run& run) {
  return std::ranges::any_of(run.pods, [](const RunPod& member) { return !member.pod->is_finished(); }) ||
         std::ranges::any_of(run.workloads, [](const WorkloadPtr& workload) { return !workload->is_finished(); });
}

class ChosenObjects {
 public:
  void Add(const Run& run) {
    namespaces_.insert(run.ns);
    uids_.insert(run.uid);
    for (const OwnerPtr& owner : run.owners) {
      uids_.insert(owner->uid);
      for (const PodSet& set : owner->pod_sets) AddClaims(Kind::kVolumeClaim, run.ns, set.spec->volume_claims);
    }
    for (const WorkloadPtr& workload : run.workloads) uids_.insert(workload->uid);
    for (const RunPod& member : run.pods) {
      uids_.insert(member.pod->uid);
      AddClaims(Kind::kVolumeClaim, run.ns, member.pod->spec->volume_claims);
      AddClaims(Kind::kDeviceClaim, run.ns, member.pod->device_claims);
    }
  }

  bool Has(const Object& object) const {
    if (object.ns.empty() || object.kind == Kind::kKueueConfig || uids_.contains(object.uid)) return true;
    if (object.kind == Kind::kGang) return true;  // Those of other namespaces hold its queue.
    if (object.kind == Kind::kLocalQueue) return namespaces_.contains(object.ns);
    const auto* event = As<Event>(&object);
    if (event == nullptr) return claims_.contains({object.kind, object.ns, object.name});
    return uids_.contains(event->subject_uid) || event->subject_kind == "Node" ||
           (event->subject_kind == "PodGroup" && namespaces_.contains(event->ns)) ||
           (event->subject_kind == "PersistentVolumeClaim" &&
            claims_.contains({Kind::kVolumeClaim, event->ns, event->subject_name}));
  }

 private:
  void AddClaims(Kind kind, const Text& ns, std::span<const Text> names) {
    for (const Text& name : names) claims_.emplace(kind, ns, name);
  }

  std::set<Text> namespaces_;
  std::set<Text> uids_;
  std::set<std::tuple<Kind, Text, Text>> claims_;
};

}  // namespace

void KeepRuns(Recording& recording, const Snapshot& snapshot, const std::vector<RunPtr>& runs) {
  ChosenObjects selection;
  std::vector<std::string> ids;
  for (const RunPtr& run : runs) {
    selection.Add(*run);
    ids.push_back(run->id);
  }
  if (std::ranges::any_of(runs, [](const RunPtr& run) { return run->lifecycle == Lifecycle::kWaiting; })) {
    snapshot.ForEachRun([&](const RunPtr& other) {
      if (Competes(*other)) selection.Add(*other);
      return true;
    });
  }
  std::erase_if(recording.objects, [&](const RecordedObject& recorded) { return !selection.Has(*recorded.object); });
  NoteGap(recording,
          fmt::format("{}{}: other runs, and the GPUs they use, can be missing", kSelectionNote, ListInWords(ids)));
}

}  // namespace runlens
