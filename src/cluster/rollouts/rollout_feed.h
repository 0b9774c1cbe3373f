#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/doorbell.h"
#include "clients/nomad/client.h"
#include "model/rollout.h"
#include "model/run.h"

namespace runlens {

class Cluster;

// Successive looks at one rollout, from whichever system runs it. Not thread-safe.
class RolloutFeed {
 public:
  virtual ~RolloutFeed() = default;

  // Fails while the system cannot be read, and works again once it can.
  virtual Result<Rollout> Look(const std::stop_token& stop) = 0;
  // Waits until another look may differ, and at most `longest`.
  virtual void AwaitChange(Duration longest, const std::stop_token& stop) = 0;
};

using RolloutFeedPtr = std::unique_ptr<RolloutFeed>;

// The latest rollout of a run, named as for any other command. `ns` can be empty. `cluster` must outlive the feed.
// A version that nothing vouches for has succeeded only once it has stayed up for `settle`.
Result<RolloutFeedPtr> FeedOfRun(Cluster& cluster, std::string_view wanted, std::string_view ns, Duration settle,
                                 const std::stop_token& stop);
// The same for a run of a cluster that is being watched already.
Result<RolloutFeedPtr> FeedOfListedRun(Cluster& cluster, const RunPtr& run, Duration settle,
                                       const std::stop_token& stop);
// The rollout that a submission to Nomad has started.
Result<RolloutFeedPtr> FeedOfEvaluation(const NomadClientPtr& nomad, std::string_view id, std::string_view ns,
                                        Duration settle, const std::stop_token& stop);

// What FeedOfRun chooses between. For a periodic or parameterized job, the child that it started last is followed.
Result<RolloutFeedPtr> FeedOfNomadJob(const NomadClientPtr& nomad, const std::string& ns, const std::string& job,
                                      Duration settle, const std::stop_token& stop);
RolloutFeedPtr FeedOfKubernetesRun(Cluster& cluster, RunPtr run, Duration settle);

}  // namespace runlens
