#include "diagnose/waiting/kueue/what_if.h"

#include <algorithm>

#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

// A run can have a Workload for each pod or group, and then only those pods go with it.
bool BelongsTo(const Pod& pod, const Workload& workload, const Run& run) {
  if (run.workloads.size() == 1 || pod.annotations.Get("kueue.x-k8s.io/workload") == workload.name) return true;
  return pod.AnnotationOrLabel("kueue.x-k8s.io/pod-group-name") == workload.name ||
         std::ranges::count(workload.owners, pod.uid, &OwnerRef::uid) > 0;
}

// The nodes once `ending` have gone, and the pods that now wait for a node have taken what they can.
NodeRoom RoomAfter(const WhatIf::Workloads& ending, const Inquiry& inquiry, std::vector<Phrase>& takers) {
  NodeRoom room(inquiry.snapshot);
  std::vector<const Run*> ended;
  for (const Workload* workload : ending) {
    const RunPtr run = inquiry.snapshot.RunOf(*workload);
    if (run == nullptr) continue;
    ended.push_back(run.get());
    for (const RunPod& member : run->pods) {
      if (BelongsTo(*member.pod, *workload, *run)) room.Release(*member.pod);
    }
  }
  for (const Run* run : inquiry.snapshot.RunsWithUnboundPods()) {
    if (run->lifecycle > Lifecycle::kWaiting || run->uid == inquiry.run.uid || std::ranges::count(ended, run) > 0)
      continue;
    std::int64_t placed = 0;
    for (const RunPod& member : run->pods) {
      const bool is_in_line =
          member.health == PodHealth::kUnbound && member.is_current && member.pod->spec->scheduling_gates.empty();
      if (is_in_line) placed += room.Place(*member.pod->spec, 1);
    }
    if (placed > 0) takers.push_back(NameRun(*run, inquiry.run));
  }
  return room;
}

std::string DescribePods(const PodSet& set, std::int64_t count) {
  const Resources& requests = set.spec->requests;
  const auto gpus =
      std::ranges::find_if(requests, [](const Resources::Entry& e) { return e.second > 0 && IsAccelerator(e.first); });
  const std::string pods = count == 1 ? "its pod" : "its " + Count(count, "pod");
  return gpus == requests.end() ? pods : fmt::format("{} of {}", pods, AmountInWords(gpus->first, gpus->second));
}

}  // namespace

std::vector<WhatIf::Admission> WhatIf::Admit(const Workloads& ending) const {
  QuotaTree& tree = inquiry_->surroundings.quota();
  const bool is_strict = queue_->queue()->strategy == "StrictFIFO";
  for (const Workload* workload : ending) tree.Charge(workload->cluster_queue, ChargeOf(*workload), -1);
  std::vector<Admission> admitted;
  const auto offer = [&](const Workload& workload) {
    QuotaFit fit = FitToQuota(workload, *queue_, inquiry_->snapshot);
    if (fit.outcome != QuotaFit::Outcome::kFits) return false;
    tree.Charge(queue_->name(), fit.demand, 1);
    admitted.push_back({&workload, std::move(fit)});
    return true;
  };
  const bool has_its_turn = std::ranges::all_of(ahead_, [&](const QueueEntry& entry) {
    return entry.workload->uid == workload_->uid || offer(*entry.workload) || !is_strict;
  });
  const bool gets_quota = has_its_turn && offer(*workload_);

  for (const Admission& admission : admitted) tree.Charge(queue_->name(), admission.fit.demand, -1);
  for (const Workload* workload : ending) tree.Charge(workload->cluster_queue, ChargeOf(*workload), 1);
  if (!gets_quota) admitted.clear();
  return admitted;
}

bool WhatIf::GetsQuota(const Workloads& ending) const {
  GivenBack given_back;
  for (const Workload* workload : ending) {
    for (const auto& [of, amount] : ChargeOf(*workload)) {
      Amount& sum = given_back[workload->cluster_queue][of];
      sum = SaturatingAdd(sum, amount);
    }
  }
  const auto [known, is_new] = outcomes_.try_emplace(std::move(given_back));
  if (is_new) known->second = !Admit(ending).empty();
  return known->second;
}

bool WhatIf::SeesNodes() const {
  return inquiry_->snapshot.WasRead(Kind::kNode) && inquiry_->snapshot.WasRead(Kind::kPod);
}

std::optional<Phrase> WhatIf::FindNodeObstacle(const Workloads& ending) const {
  if (!SeesNodes()) return std::nullopt;
  const Snapshot& snapshot = inquiry_->snapshot;
  std::vector<Phrase> takers;
  NodeRoom room = RoomAfter(ending, *inquiry_, takers);
  for (const auto& [workload, fit] : Admit(ending)) {
    for (std::size_t i = 0; i < workload->pod_sets.size(); ++i) {
      const PodSet& set = workload->pod_sets[i];
      const std::int64_t wanted = PodsToAdmit(*workload, set);
      const std::int64_t placed = room.Place(WithFlavors(*set.spec, fit.flavors[i], snapshot), wanted);
      if (workload != workload_ && placed > 0 && i == 0)
        takers.push_back(NameRunOf(*workload, inquiry_->run, snapshot));
      if (workload != workload_ || placed == wanted) continue;
      Phrase obstacle = placed == 0 ? Say("no node would have room for {}", DescribePods(set, wanted))
                                    : Say("the nodes would have room for only {} of {}",
                                          AboutNodes(std::to_string(placed), "some"), DescribePods(set, wanted));
      if (!takers.empty()) obstacle += Say(", as {} would take the room first", ListRunNames(takers, inquiry_->run, 2));
      return obstacle;
    }
  }
  return std::nullopt;
}

}  // namespace runlens
