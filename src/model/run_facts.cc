#include "model/run_facts.h"

namespace runlens {

RunFacts FactsOf(const Run& run) {
  RunFacts facts{.title = TitleOf(run),
                 .gpus_requested = run.gpus_requested,
                 .gpus_held = run.gpus_held,
                 .pods_wanted = run.pods_wanted,
                 .pods_total = std::ssize(run.pods)};
  for (const RunPod& member : run.pods) {
    facts.pods_running += member.health == PodHealth::kRunning ? 1 : 0;
    facts.restarts += member.pod->restarts();
  }
  for (const WorkloadPtr& workload : run.workloads) facts.workloads.push_back(workload->name);
  for (const OpenRlWorkload* worker : OpenRlWorkloadsOf(run)) {
    if (facts.workers.empty()) facts.runtime = worker->runtime;
    facts.workers.push_back(worker->name);
  }
  facts.shares_runtime = run.kind == kOpenRlKind && !IsUuid(run.name);
  if (const OpenRlRecord* record = RecordOf(run)) {
    facts.runtime = record->runtime;
    facts.shares_runtime = record->shares_workers();
    facts.openrl = static_cast<const OpenRlSettings&>(*record);
    facts.exact_created_at = ExactUnixSeconds(run.created_at);
    facts.exact_completed_at = ExactUnixSeconds(run.completed_at);
  }
  return facts;
}

}  // namespace runlens
