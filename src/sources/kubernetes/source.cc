#include "sources/kubernetes/source.h"

#include <thread>
#include <utility>
#include <vector>

#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/follower.h"
#include "sources/kubernetes/read_pass.h"

namespace runlens {
namespace {

// Enough to keep the server busy while Workloads and pods arrive. Each one more costs a TLS handshake.
constexpr std::size_t kConnections = 4;

class KubernetesSource : public Source {
 public:
  KubernetesSource(std::shared_ptr<KubernetesClient> client, KubernetesSourceOptions options)
      : client_(std::move(client)), options_(options), discovery_(*client_) {}

  System system() const override { return System::kKubernetes; }
  std::string Describe() const override { return client_->Describe(); }
  std::string DefaultNamespace() const override { return client_->DefaultNamespace(); }

  void Read(const SourceRequest& request) override {
    const ListOptions list{.json_only = options_.json_only,
                           .consistent = request.consistent,
                           .stop = request.stop,
                           .on_progress = request.on_progress};
    ReadEachOnce(request, discovery_, kConnections,
                 [&](const Endpoint& endpoint) { return List(*client_, endpoint, list); });
  }

  void Watch(const SourceRequest& request) override {
    FirstReports first_reports(request.on_synced);
    const Following shared{client_.get(), &discovery_, &options_, &request, &first_reports};
    std::vector<std::jthread> followers;
    first_reports.Expect();
    for (const Target& target : TargetsOf(request)) followers.push_back(StartFollower(shared, target));
    first_reports.Arrive();
    while (SleepFor(1h, request.stop)) {
    }
    for (std::jthread& follower : followers) follower.request_stop();
  }

 private:
  std::shared_ptr<KubernetesClient> client_;
  KubernetesSourceOptions options_;
  Discovery discovery_;
};

}  // namespace

std::unique_ptr<Source> MakeKubernetesSource(std::shared_ptr<KubernetesClient> client,
                                             KubernetesSourceOptions options) {
  return std::make_unique<KubernetesSource>(std::move(client), options);
}

}  // namespace runlens
