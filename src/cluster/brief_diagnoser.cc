#include "cluster/brief_diagnoser.h"
#include <utility>
#include "diagnose/progress.h"
#include "inventory/multikueue.h"

namespace runlens {

Verdict BriefDiagnoser::VerdictOn(const Run& run) {
  Verdict plain = diagnoser_.Brief(run);
  if (run.lifecycle == Lifecycle::kActive && plain.cause == Cause::kNone)
    return diagnoses_->FindActive(run).value_or(std::move(plain));
  if (run.lifecycle != Lifecycle::kFailed) return plain;
  return diagnoses_->Sharpen(run, std::move(plain));
}

Cause BriefDiagnoser::CauseOf(const Run& run) {
  return run.lifecycle == Lifecycle::kActive && run.system == System::kKubernetes &&
                 FindPodHeldBySidecar(run) == nullptr && !IsDelegated(run) && !diagnoses_->FindActive(run)
             ? Cause::kNone
             : VerdictOn(run).cause;
}

Text BriefDiagnoser::ClusterQueueOf(const Run& run) {
  for (const WorkloadPtr& workload : run.workloads) {
    if (Text queue = queue_order().ClusterQueueOf(*workload); !queue.empty()) return queue;
  }
  const auto* local = whole_.Find<LocalQueue>(run.ns, run.local_queue);
  return local == nullptr ? Text() : local->cluster_queue;
}

}  // namespace runlens
