#include "cluster/brief_diagnoser.h"
#include <utility>
#include "diagnose/progress.h"

namespace runlens {

Verdict BriefDiagnoser::VerdictOn(const Run& run) {
  Verdict plain = diagnoser_.Brief(run);
  if (run.lifecycle != Lifecycle::kFailed) return plain;
  return diagnoses_->Find(run, plain.cause).value_or(std::move(plain));
}

Cause BriefDiagnoser::CauseOf(const Run& run) {
  return run.lifecycle == Lifecycle::kActive && run.system == System::kKubernetes &&
                 FindPodHeldBySidecar(run) == nullptr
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
