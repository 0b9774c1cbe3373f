#include "sources/kubernetes/source.h"

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/follower.h"
#include "sources/kubernetes/lookups.h"
#include "sources/kubernetes/read_ahead.h"
#include "sources/kubernetes/read_pass.h"
#include "sources/kubernetes/storage_monitor.h"

namespace runlens {
namespace {

// Enough to keep the server busy while Workloads and pods arrive. Each long one costs a TLS handshake.
constexpr std::size_t kListsAtOnce = 4;

SourceRequest Through(StorageMonitor& storage, SourceRequest request) {
  request.on_batch = [&storage](Batch batch) { storage.PassOn(std::move(batch)); };
  return request;
}

class KubernetesSource : public Source {
 public:
  KubernetesSource(std::shared_ptr<KubernetesClient> client, KubernetesSourceOptions options)
      : client_(std::move(client)), options_(options), discovery_(*client_), ahead_(*client_, discovery_) {
    client_->ShareConnection(true);
  }

  System system() const override { return System::kKubernetes; }
  std::string Describe() const override { return client_->Describe(); }
  std::string DefaultNamespace() const override { return client_->DefaultNamespace(); }
  std::optional<Duration> ClockOffset() const override { return client_->ClockOffset(); }

  Result<std::vector<LookedUp>> LookUp(const Lookup& lookup, const std::stop_token& stop) override {
    return LookUpInCluster(*client_, lookup, stop);
  }

  void Read(const SourceRequest& request) override {
    const ListOptions list{.json_only = options_.json_only,
                           .consistent = request.consistent,
                           .stop = request.stop,
                           .on_progress = request.on_progress};
    StorageMonitor storage(*client_, request.on_batch);
    if (request.consistent) {
      ReadEachOnce(Through(storage, request), discovery_, kListsAtOnce,
                   [&](const Endpoint& endpoint) { return List(*client_, endpoint, list); });
      return;  // It has needed etcd itself.
    }
    // One warning is enough for a command that reads in stages.
    const bool checks_storage = !has_checked_storage_.exchange(true);
    if (checks_storage) client_->AskAhead({ReadinessRequest(request.stop)});
    ahead_.Begin(request, list);
    ReadEachOnce(
        Through(storage, request), discovery_, kListsAtOnce,
        [&](const Endpoint& endpoint) { return ahead_.List(endpoint, list); },
        [&] { ahead_.AskForDiscovered(request, list); });
    ahead_.SaveNotes();
    if (checks_storage) storage.Check(request.stop);
  }

  void Watch(const SourceRequest& request) override {
    client_->ShareConnection(false);
    StorageMonitor storage(*client_, request.on_batch);
    const SourceRequest monitored = Through(storage, request);
    FirstReports first_reports(request.on_synced);
    const Following shared{client_.get(), &discovery_, &options_, &monitored, &first_reports};
    std::vector<std::jthread> followers;
    first_reports.Expect();
    for (const Target& target : TargetsOf(request)) followers.push_back(StartFollower(shared, target));
    first_reports.Arrive();
    for (Duration pause = options_.storage_interval; SleepFor(pause, request.stop);) {
      pause = storage.Check(request.stop) ? options_.longest_backoff : options_.storage_interval;
    }
    for (std::jthread& follower : followers) follower.request_stop();
  }

 private:
  std::shared_ptr<KubernetesClient> client_;
  KubernetesSourceOptions options_;
  Discovery discovery_;
  ReadAhead ahead_;
  std::atomic<bool> has_checked_storage_ = false;
};

}  // namespace

std::unique_ptr<Source> MakeKubernetesSource(std::shared_ptr<KubernetesClient> client,
                                             KubernetesSourceOptions options) {
  return std::make_unique<KubernetesSource>(std::move(client), options);
}

}  // namespace runlens
