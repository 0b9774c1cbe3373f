#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include "admission/trial.h"
#include "fit/assessment.h"
#include "fit/queueing.h"
#include "fit/quota_ledger.h"

namespace runlens {

// A run as a verdict on `manifest` would know it: only its names.
Run RunOfManifest(const RunManifest& manifest);

// Submits manifests to a simulated cluster, one after another. A copy goes its own way, on the same thread.
class Rehearsal {
 public:
  // `cluster_queues` are all that the manifests may come to use.
  Rehearsal(const Destination& destination, std::span<const Text> cluster_queues);

  // Its pods must be known: see FindMissingPart.
  Assessment Submit(const RunManifest& manifest);

  // Of a Workload of the cluster, or of an earlier manifest, as the reader of a verdict on `run` would name it.
  Phrase NameRunOf(const Workload& workload, const Run& run) const;
  const Destination& destination() const { return *destination_; }
  const Trial& trial() const { return trial_; }
  // How many Workloads.
  std::int64_t submitted() const { return submitted_; }

 private:
  Assessment SubmitBy(const Queueing& way, const RunManifest& manifest, ShapedRun pods);
  void SubmitToNodes(const RunManifest& manifest, const ShapedRun& pods, Assessment& assessment);
  void SubmitToKueue(const Queueing& way, const RunManifest& manifest, ShapedRun& pods, Assessment& assessment);
  void CheckThatANodeIsLargeEnough(const ShapedRun& pods, Assessment& assessment) const;
  const Workload& NewWorkload(const Queueing& way, const RunManifest& manifest, const ShapedRun& pods);

  struct Candidates {
    std::deque<Workload> workloads;  // The simulator knows each by its address, so none goes before the last copy.
    std::map<const Workload*, Run> runs;
  };

  const Destination* destination_;
  Trial trial_;
  QuotaLedger ledger_;
  std::int64_t submitted_ = 0;
  std::shared_ptr<Candidates> candidates_ = std::make_shared<Candidates>();
};

}  // namespace runlens
