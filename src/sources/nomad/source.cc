#include "sources/nomad/source.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "base/backoff.h"
#include "base/parallel.h"
#include "sources/nomad/mirror.h"

namespace runlens {
namespace {

using Steady = std::chrono::steady_clock;

// Nomad sends no event for what it collects, and none for what a slow subscriber has missed.
constexpr Duration kReloadEvery = 5min;
constexpr Duration kLongestBlock = 30s;
constexpr Duration kShortestPause = 250ms;

// Keeps one mirror current, and reports its changes and failures.
class Follower {
 public:
  Follower(const NomadClient& client, std::unique_ptr<Mirror> mirror, const SourceRequest& request)
      : client_(&client), mirror_(std::move(mirror)), request_(&request) {}

  Result<void> Reload() {
    const Time asked_at = SystemNow();
    const Steady::time_point began_at = Steady::now();
    queries_ = mirror_->Reload(request_->stop);
    reload_took_ = Steady::now() - began_at;
    if (!queries_) {
      ReportFailure(queries_.error());
      return Failure(queries_.error());
    }
    current_at_ = asked_at;
    for (Batch& batch : mirror_->TakeChanges()) request_->on_batch(std::move(batch));
    return {};
  }

  void Follow() {
    Backoff backoff(500ms, 15s);
    while (!request_->stop.stop_requested()) {
      if (queries_) {
        backoff.Reset();
        if (const Result<void> followed = AwaitNeedToReload(); !followed) ReportFailure(followed.error());
      }
      // Without the stream each change means a reload, which must not keep a large cluster's agent busy.
      const Duration pause = queries_ ? std::max(kShortestPause, reload_took_ * 2) : backoff.Next();
      if (SleepFor(pause, request_->stop)) static_cast<void>(Reload());
    }
  }

 private:
  // An error means that changes may have been missed.
  Result<void> AwaitNeedToReload() {
    if (Steady::now() < no_stream_until_) return AwaitNewer(*client_, *queries_, kLongestBlock, request_->stop);
    EventSubscription subscription = mirror_->Subscription();
    subscription.stop = request_->stop;
    subscription.after_index = StartIndex();
    const Steady::time_point reload_at = Steady::now() + kReloadEvery;
    bool has_spoken = false;
    Result<void> outcome = StreamEvents(*client_, subscription, [&](const Json::Array& events) {
      has_spoken = true;
      current_at_ = SystemNow();
      for (const Json& event : events) mirror_->Apply(event);
      for (Batch& batch : mirror_->TakeChanges()) {
        if (!batch.upserts.empty() || !batch.removals.empty()) request_->on_batch(std::move(batch));
      }
      return Steady::now() < reload_at && !mirror_->IsInDoubt();
    });
    if (outcome || has_spoken) return outcome;
    // A proxy may let no stream through. The lists are only seconds old, and the next ones tell of an outage.
    no_stream_until_ = outcome.error().code == Code::kForbidden ? reload_at : Steady::now() + kLongestBlock;
    return {};
  }

  // Each table's index is that of its own last write, so the first list has seen all up to its own and no fewer.
  std::int64_t StartIndex() const { return queries_->front().index; }

  void ReportFailure(const Error& error) {
    if (error.code == Code::kCancelled) return;
    const Coverage::State state = IsSet(current_at_) ? Coverage::State::kStale : Coverage::State::kUnread;
    for (const Collection& collection : mirror_->Collections()) {
      request_->on_batch({.coverage = {collection, state, current_at_, error}});
    }
  }

  const NomadClient* client_;
  std::unique_ptr<Mirror> mirror_;
  const SourceRequest* request_;
  Result<std::vector<BlockingQuery>> queries_;
  Duration reload_took_{};
  Time current_at_;  // The last moment at which the mirror was known to be current.
  Steady::time_point no_stream_until_;
};

class NomadSource : public Source {
 public:
  explicit NomadSource(NomadClientPtr client) : client_(std::move(client)) {}

  System system() const override { return System::kNomad; }
  std::string Describe() const override { return client_->Describe(); }
  std::string DefaultNamespace() const override { return client_->DefaultNamespace(); }
  std::optional<Duration> ClockOffset() const override { return client_->clock().offset(); }

  void Read(const SourceRequest& request) override {
    std::vector<Follower> followers = FollowersFor(request);
    ForEachInParallel(followers.size(), followers.size(),
                      [&](std::size_t i) { static_cast<void>(followers[i].Reload()); });
  }

  void Watch(const SourceRequest& request) override {
    std::vector<Follower> followers = FollowersFor(request);
    std::atomic<std::size_t> unread = followers.size();
    if (followers.empty() && request.on_synced) request.on_synced();
    ForEachInParallel(followers.size(), followers.size(), [&](std::size_t i) {
      static_cast<void>(followers[i].Reload());
      if (--unread == 0 && request.on_synced) request.on_synced();
      followers[i].Follow();
    });
  }

 private:
  // A list of all namespaces gives those that the token may read, so there is no need to fall back on one.
  std::vector<Follower> FollowersFor(const SourceRequest& request) const {
    std::set<std::string> namespaces;
    for (const Need& need : request.needs) {
      if (need.kind == Kind::kOwner || need.kind == Kind::kPod) namespaces.insert(need.ns);
    }
    if (namespaces.contains("")) namespaces = {""};
    std::vector<Follower> followers;
    followers.reserve(namespaces.size() + 1);
    for (const std::string& ns : namespaces) followers.emplace_back(*client_, MirrorJobs(*client_, ns), request);
    if (std::ranges::count(request.needs, Kind::kNode, &Need::kind) > 0) {
      followers.emplace_back(*client_, MirrorNodes(*client_), request);
    }
    return followers;
  }

  NomadClientPtr client_;
};

}  // namespace

std::unique_ptr<Source> MakeNomadSource(NomadClientPtr client) {
  return std::make_unique<NomadSource>(std::move(client));
}

}  // namespace runlens
