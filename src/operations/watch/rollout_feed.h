#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "clients/nomad/client.h"
#include "model/rollout.h"
#include "model/run.h"

namespace runlens {

struct Services;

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

// The latest rollout of a run, named as for any other command. `ns` can be empty. `services` must outlive the feed.
Result<RolloutFeedPtr> FeedOfRun(Services& services, std::string_view wanted, std::string_view ns,
                                 const std::stop_token& stop);
// The rollout that a submission to Nomad has started.
Result<RolloutFeedPtr> FeedOfEvaluation(const NomadClientPtr& nomad, std::string_view id, std::string_view ns,
                                        const std::stop_token& stop);

// What FeedOfRun chooses between. For a periodic or parameterized job, the child that it started last is followed.
Result<RolloutFeedPtr> FeedOfNomadJob(const NomadClientPtr& nomad, const std::string& ns, const std::string& job,
                                      const std::stop_token& stop);
RolloutFeedPtr FeedOfKubernetesRun(Services& services, RunPtr run);

// Lets one thread tell another that there is news.
class Doorbell {
 public:
  void Ring() {
    const std::scoped_lock lock(mutex_);
    has_rung_ = true;
    rung_.notify_one();
  }

  void Await(Duration longest, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, stop, longest, [this] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any rung_;
  bool has_rung_ = false;
};

}  // namespace runlens
