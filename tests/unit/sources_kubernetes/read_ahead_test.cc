#include <gtest/gtest.h>

#include <set>

#include "base/io/files.h"
#include "scripted_client.h"
#include "sources/kubernetes/cluster_notes.h"
#include "sources/kubernetes/source.h"
#include "support/scratch.h"

namespace runlens::testing {
namespace {

using Paths = std::set<std::string>;

constexpr const char* kAllPods = "/api/v1/pods";
constexpr const char* kOwnPods = "/api/v1/namespaces/a/pods";
constexpr const char* kNodes = "/api/v1/nodes";
constexpr const char* kOwnWorkloads = "/apis/kueue.x-k8s.io/v1beta2/namespaces/a/workloads";

class CachingClient : public ScriptedClient {
 public:
  CachingClient(Script script, std::string file) : ScriptedClient(std::move(script)), file_(std::move(file)) {}

  std::string CacheFile() const override { return file_; }
  void AskAhead(const std::vector<ApiRequest>& requests) const override {
    if (!Requests().empty()) return;
    for (const ApiRequest& request : requests) first_flight_.insert(request.path);
  }
  // What was asked for before any reply had come.
  const Paths& first_flight() const { return first_flight_; }

 private:
  std::string file_;
  mutable Paths first_flight_;
};

class ReadAheadTest : public ::testing::Test {
 protected:
  // Reads namespace "a" as one command, and then all pods if a run `waits`.
  Paths Run(bool waits, std::vector<Kind> likely_next = {Kind::kPod}) {
    client_ = std::make_shared<CachingClient>(script_, file_);
    const std::unique_ptr<Source> source = MakeKubernetesSource(client_);
    std::mutex mutex;
    reported_.clear();
    const auto on_batch = [&](const Batch& batch) {
      const std::scoped_lock lock(mutex);
      reported_.insert(Summary(batch));
    };
    source->Read({.needs = {{Kind::kPod, "a"}, {Kind::kWorkload, "a"}, {Kind::kNode}},
                  .likely_next = std::move(likely_next),
                  .on_batch = on_batch});
    if (waits) source->Read({.needs = {{Kind::kPod}}, .on_batch = on_batch});
    return client_->first_flight();
  }

  ScratchFolder folder_;
  std::string file_ = folder_.path() + "/cache/cluster.json";
  ScriptedClient::Script script_{
      {"/apis", {Groups("kueue.x-k8s.io", R"([{"version": "v1beta2", "resources": [{"resource": "workloads"}]}])")}},
      {kAllPods, {ListOf({"x", "y"})}},
      {kOwnPods, {ListOf({"x"})}},
      {kNodes, {ListOf({"n"})}},
      {kOwnWorkloads, {ListOf({"w"})}}};
  std::shared_ptr<CachingClient> client_;
  std::set<std::string> reported_;
};

TEST_F(ReadAheadTest, LearnsWhatToAskForAtOnce) {
  EXPECT_EQ(Run(false), (Paths{"/readyz", "/apis"}));
  EXPECT_EQ(Run(true), (Paths{"/readyz", "/apis", kOwnPods, kNodes, kOwnWorkloads}));
  EXPECT_EQ(Run(false), (Paths{"/readyz", "/apis", kOwnPods, kNodes, kOwnWorkloads, kAllPods}));
  EXPECT_EQ(reported_, (Paths{"nodes complete = +n", "pods/a complete = +x", "workloads/a complete = +w"}));
  EXPECT_FALSE(Run(false, {}).contains(kAllPods));
}

TEST_F(ReadAheadTest, GuessesNothingOnAClusterWithManyNodes) {
  script_[kNodes] = {ListOf(std::vector<std::string>(101, "n"))};
  Run(true);
  EXPECT_EQ(Run(true), (Paths{"/readyz", "/apis", kOwnPods, kOwnWorkloads}));
}

TEST_F(ReadAheadTest, ReadsAListThatHasGrownLongByItselfAndOnlyWhenItIsNeeded) {
  Run(true);
  script_[kAllPods].front().body.insert(1, kMostSharedReplyBytes, ' ');
  Run(true);
  EXPECT_FALSE(Run(true).contains(kAllPods));
  EXPECT_TRUE(client_->Requests(kAllPods).at(0).is_long);
}

TEST_F(ReadAheadTest, TakesNoDamagedNotesAndNoOldOnes) {
  Run(true);
  const std::string text = ReadFile(file_).value();
  const Time now = SystemNow();
  const std::string empty = FormatNotes({});
  ASSERT_NE(text, empty);
  EXPECT_EQ(FormatNotes(ParseNotes(text, now)), text);
  EXPECT_TRUE(ParseNotes(text, now + std::chrono::days(8)).lists.empty());
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string damaged = text;
    damaged[i] = static_cast<char>(damaged[i] ^ 1);
    EXPECT_EQ(FormatNotes(ParseNotes(damaged, now)), empty) << damaged;
    EXPECT_EQ(FormatNotes(ParseNotes(text.substr(0, i), now)), empty) << i;
  }
}

}  // namespace
}  // namespace runlens::testing
