#include "inventory/openrl_lifecycle.h"

#include <algorithm>
#include <map>

#include "inventory/current_pods.h"
#include "inventory/gpus.h"
#include "inventory/pod_health.h"
#include "model/openrl.h"

namespace runlens {
namespace {

using Workers = std::vector<const OpenRlWorkload*>;

bool StaysOn(const RunPod& member) { return !member.pod->is_deleting() && member.health != PodHealth::kSucceeded; }

Run::Outcome OutcomeOfWorkers(const Run& run, const Workers& workloads) {
  const OpenRlRecord* record = RecordOf(run);
  if (record != nullptr && !record->is_open()) {
    return record->client_status == "completed" ? Run::Outcome::kSucceeded : Run::Outcome::kStopped;
  }
  if (workloads.empty()) {
    const bool goes_on = record->has_live_session || std::ranges::any_of(run.pods, StaysOn);
    return goes_on ? Run::Outcome::kOpen : Run::Outcome::kStopped;
  }
  if (std::ranges::any_of(workloads, &OpenRlWorkload::has_failed)) return Run::Outcome::kFailed;
  if (!std::ranges::all_of(workloads, &OpenRlWorkload::is_stopped)) return Run::Outcome::kOpen;
  const bool all_succeeded = std::ranges::all_of(workloads, [](const auto* w) { return w->phase == "Succeeded"; });
  return all_succeeded ? Run::Outcome::kSucceeded : Run::Outcome::kStopped;
}

Lifecycle StageOfPod(const RunPod& member) {
  if (IsFailing(member.health)) return Lifecycle::kFailed;
  if (member.health == PodHealth::kUnbound) return Lifecycle::kWaiting;
  return member.health == PodHealth::kStarting ? Lifecycle::kPlaced : Lifecycle::kActive;
}

// That of the worker which is furthest behind. A pod is believed before the status of its Workload, which follows it.
Lifecycle StageOfWorkers(const Run& run, const Workers& workloads, const Snapshot& snapshot) {
  Lifecycle stage = Lifecycle::kEnded;
  for (const RunPod& member : run.pods) {
    if (member.is_current) stage = std::min(stage, StageOfPod(member));
  }
  for (const OpenRlWorkload* workload : workloads) {
    const RunPod* member = PodOf(*workload, run);
    if (workload->is_stopped() || (member != nullptr && member->is_current)) continue;
    const bool runs_unseen = workload->phase == "Running" && !snapshot.WasRead(Kind::kPod, run.ns);
    const Lifecycle on_its_node = runs_unseen ? Lifecycle::kActive : Lifecycle::kPlaced;
    stage = std::min(stage, workload->node.empty() ? Lifecycle::kWaiting : on_its_node);
  }
  if (stage != Lifecycle::kEnded) return stage;
  return OpenRlWorkloadsWereListed(snapshot, run.ns) ? Lifecycle::kWaiting : Lifecycle::kActive;
}

void RetireStoppedWorkers(Run& run, const Workers& workloads) {
  for (const OpenRlWorkload* workload : workloads) {
    const RunPod* member = workload->is_stopped() ? PodOf(*workload, run) : nullptr;
    if (member != nullptr) run.pods[member - run.pods.data()].is_current = false;
  }
}

// Workers that take turns on one claim need its devices once.
Amount GpusAskedFor(const Workers& workloads) {
  std::map<Text, Amount> by_claim;
  for (const OpenRlWorkload* workload : workloads) {
    if (workload->is_stopped()) continue;
    Amount& devices = by_claim[workload->claim.empty() ? workload->name : workload->claim];
    devices = std::max<Amount>({devices, workload->devices_held, workload->devices_wanted, 1});
  }
  Amount total = 0;
  for (const auto& [claim, devices] : by_claim) total += devices;
  return total;
}

}  // namespace

bool IsDescribedByOpenRl(const Run& run) {
  return run.kind == kOpenRlKind && (RecordOf(run) != nullptr || !OpenRlWorkloadsOf(run).empty());
}

void SettleOpenRlRun(Run& run, const Snapshot& snapshot) {
  const Workers workloads = OpenRlWorkloadsOf(run);
  run.outcome = OutcomeOfWorkers(run, workloads);
  run.final = run.outcome != Run::Outcome::kOpen;
  if (const OpenRlRecord* record = RecordOf(run)) run.completed_at = record->completed_at;
  run.pods_wanted = workloads.empty() ? std::ranges::count_if(run.pods, StaysOn)
                                      : std::ranges::count(workloads, false, &OpenRlWorkload::is_stopped);
  MarkCurrentPods(run);
  RetireStoppedWorkers(run, workloads);
  if (run.final) {
    run.lifecycle = run.outcome == Run::Outcome::kFailed ? Lifecycle::kFailed : Lifecycle::kEnded;
  } else {
    run.lifecycle = StageOfWorkers(run, workloads, snapshot);
  }
  for (const auto& [holding, gpus] : GpuHoldings(run, snapshot)) run.gpus_held = SaturatingAdd(run.gpus_held, gpus);
  run.gpus_requested = std::max(run.gpus_held, GpusAskedFor(workloads));
}

// Without the CRD, OpenRL's workers are Deployments that it does not track, so their absence tells nothing.
bool OpenRlWorkloadsWereListed(const Snapshot& snapshot, std::string_view ns) {
  return std::ranges::any_of(snapshot.coverage(), [&](const Coverage& c) {
    return c.collection.resource == kOpenRlWorkloads && (c.collection.ns.empty() || c.collection.ns == ns) &&
           (c.state == Coverage::State::kComplete || c.state == Coverage::State::kStale);
  });
}

}  // namespace runlens
