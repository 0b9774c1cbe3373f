#include "cluster/nomad_checks.h"

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "diagnose/nomad/nomad_faults.h"
#include "diagnose/words.h"
#include "sources/nomad/job_reader.h"

namespace runlens {

void AddFailingCheck(const NomadClient& nomad, const Run& run, Verdict& verdict, const std::stop_token& stop) {
  constexpr std::size_t kMostAsked = 8;
  std::vector<const Allocation*> running;
  for (const RunPod& member : run.pods) {
    const Allocation* allocation = AsAllocation(member.pod.get());
    if (allocation->is_live() && allocation->phase == Pod::Phase::kRunning) running.push_back(allocation);
  }
  std::ranges::stable_partition(running, [](const Allocation* allocation) { return allocation->healthy != true; });
  running.resize(std::min(running.size(), kMostAsked));
  std::vector<std::optional<FailingCheck>> checks(running.size());
  ForEachInParallel(running.size(), running.size(), [&](std::size_t i) {
    checks[i] = ReadFailingCheck(nomad, *running[i], stop).value_or(std::nullopt);
  });
  for (std::size_t i = 0; i < running.size(); ++i) {
    const std::optional<FailingCheck>& check = checks[i];
    if (!check) continue;
    const NomadFault fault = ExplainCheck(*check);
    verdict.evidence.push_back({Evidence::kPod, "Check", Say("{}: {}", PlaceOf(*running[i]), fault.what)});
    if (!fault.quote.empty()) verdict.evidence.push_back({Evidence::kLog, "", QuoteLog(fault.quote, *running[i])});
    if (verdict.cause == Cause::kNone) verdict.summary += Say(" But {}.", fault.what);
    return;
  }
}

}  // namespace runlens
