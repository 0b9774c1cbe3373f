#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "operations/fleet/answers.h"
#include "operations/fleet/locate.h"
#include "operations/runs_elsewhere.h"

// Counting a MultiKueue run once, though its manager and its workers each have a part of it. The part that stands for
// it is the worker's copy while that has the job, and otherwise the manager's run.
namespace runlens {

// The other parts, for a question about many runs. Null if there are none. Blocks on the network.
std::shared_ptr<const RunsElsewhere> FindRunsElsewhere(const FleetQuestion& question);

// The same for a stream, as runs move between clusters. Not thread-safe.
class RunsElsewhereFollower {
 public:
  const std::shared_ptr<const RunsElsewhere>& Refresh(const FleetQuestion& question);

 private:
  std::shared_ptr<const RunsElsewhere> runs_;
  std::uint64_t version_ = 0;  // The sum of the clusters'.
  std::chrono::steady_clock::time_point rests_until_;
  std::chrono::steady_clock::time_point expires_at_;
};

// Of several runs with one name, keeps the manager's in the place of its copies.
void KeepOneOfCopies(std::vector<Located>& matches);

// Takes a manager's record out of a page of `history` that has its copy's too.
void KeepOneOfRecords(std::vector<Answer>& answers);

// The sum of the clusters' `gpu_quota`, less what a manager has reserved for runs that hold quota on a worker too.
Json CountQuotaOnce(const Json& sum, const std::vector<Answer>& answers);

}  // namespace runlens
