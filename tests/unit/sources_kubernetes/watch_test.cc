#include <gtest/gtest.h>

#include <condition_variable>
#include <thread>

#include "scripted_client.h"
#include "sources/kubernetes/source.h"

namespace runlens::testing {
namespace {

using Lines = std::vector<std::string>;

constexpr const char* kPods = "/api/v1/pods";
constexpr const char* kWatch = "watch /api/v1/pods";
constexpr const char* kBehind = "pods stale (the watch fell too far behind, and is starting over)";

std::string Change(std::string_view type, std::string_view name, int version) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, Item(name, version));
}
std::string Bookmark(int version) { return Change("BOOKMARK", "", version); }
Reply Reset(std::string events = "") { return {.body = std::move(events), .cut = Error{Code::kUnavailable, "reset"}}; }
Reply Gone() { return {"{\"type\":\"ERROR\",\"object\":{\"kind\":\"Status\",\"code\":410,\"message\":\"old\"}}\n"}; }

class WatchTest : public ::testing::Test {
 protected:
  // Watches until as many batches have come as `want` has lines, and compares them.
  void Expect(ScriptedClient::Script script, const Lines& want, Kind kind = Kind::kPod) {
    client_ = std::make_shared<ScriptedClient>(std::move(script));
    std::mutex mutex;
    std::condition_variable arrived;
    Lines lines;
    std::jthread watcher([&](const std::stop_token& stop) {
      const auto on_batch = [&](const Batch& batch) {
        std::unique_lock lock(mutex);
        if (lines.size() == syncs_after_) arrived.wait_for(lock, 20s, [&] { return !synced_after_.empty(); });
        coverages_.push_back(batch.coverage);
        lines.push_back(Summary(batch));
        arrived.notify_all();
      };
      const auto on_synced = [&] {
        const std::scoped_lock lock(mutex);
        synced_after_.push_back(lines.size());
        arrived.notify_all();
      };
      MakeKubernetesSource(client_, {.first_backoff = 1ms, .longest_backoff = 2ms, .recheck_interval = 2ms})
          ->Watch({.needs = {{kind}}, .fallback_ns = "a", .stop = stop, .on_batch = on_batch, .on_synced = on_synced});
    });
    std::unique_lock lock(mutex);
    arrived.wait_for(lock, 30s, [&] { return lines.size() >= want.size(); });
    lines.resize(want.size());
    EXPECT_EQ(lines, want);
  }
  Lines WatchedFrom(std::size_t count) const {
    Lines versions = client_->Sent(kWatch, "resourceVersion");
    versions.resize(count);
    return versions;
  }

  std::shared_ptr<ScriptedClient> client_;
  std::vector<Coverage> coverages_;
  std::vector<std::size_t> synced_after_;
  // Another thread can be the one that tells of the sync, so the batch after this many waits for it.
  std::optional<std::size_t> syncs_after_;
};

TEST_F(WatchTest, AppliesABurstAsOneBatchAndResumesFromTheLastVersion) {
  syncs_after_ = 1;
  Expect(
      {{kPods, {ListOf({"x"}, 5)}},
       {kWatch, {{Change("ADDED", "y", 6) + Change("DELETED", "x", 7) + Bookmark(9)}, {Change("MODIFIED", "y", 10)}}}},
      {"pods complete = +x", "pods complete -x +y", "pods complete +y"});
  EXPECT_EQ(WatchedFrom(2), (Lines{"5", "9"}));
  EXPECT_EQ(client_->Requests(kPods).size(), 1U);
  EXPECT_EQ(synced_after_, std::vector<std::size_t>{1});
}

TEST_F(WatchTest, DoesNotReviveAnObjectThatCameAndWentInOneBurst) {
  Expect({{kPods, {ListOf({})}}, {kWatch, {{Change("ADDED", "y", 6) + Change("DELETED", "y", 7)}}}},
         {"pods complete =", "pods complete +y", "pods complete -y"});
}

TEST_F(WatchTest, RelistsFromNoCacheAfterEitherKindOf410) {
  Expect({{kPods, {ListOf({"x"}, 5), ListOf({"y"}, 8), ListOf({"z"}, 9)}},
          {kWatch, {Gone(), Refused(Code::kExpired, "old")}}},
         {"pods complete = +x", kBehind, "pods complete = +y", "pods stale (old)", "pods complete = +z"});
  EXPECT_EQ(client_->Sent(kPods, "resourceVersion"), (Lines{"0", "", ""}));
  EXPECT_EQ(WatchedFrom(2), (Lines{"5", "8"}));
}

TEST_F(WatchTest, StaysStaleUntilABookmarkFollowsWhatWasMissed) {
  const Time before = SystemNow();
  Expect({{kPods, {ListOf({"x"}, 5)}},
          {kWatch, {Reset(), Refused(Code::kRateLimited, "busy"), Reset(Change("ADDED", "y", 6)), {Bookmark(7)}}}},
         {"pods complete = +x", "pods stale (reset)", "pods stale (busy)", "pods stale (busy) +y", "pods stale (reset)",
          "pods complete"});
  EXPECT_EQ(WatchedFrom(4), (Lines{"5", "5", "5", "6"}));
  EXPECT_GE(coverages_.at(1).since, before);
  EXPECT_EQ(coverages_.at(4).since, coverages_.at(1).since);
  EXPECT_EQ(client_->Requests(kPods).size(), 1U);
}

TEST_F(WatchTest, ListsAgainWhenAResumedWatchProvesNothing) {
  Expect({{kPods, {ListOf({"x"}), Down(), ListOf({"y"})}}, {kWatch, {Reset(), {""}}}},
         {"pods complete = +x", "pods stale (reset)", "pods stale (cannot reach S: connection refused)",
          "pods complete = +y"});
}

TEST_F(WatchTest, DoesNotTrustWatchesThatEndAtOnce) {
  Expect({{kPods, {ListOf({"x"}), ListOf({"y"})}}, {kWatch, {{""}, {""}, {""}}}},
         {"pods complete = +x", "pods stale (the server ends each watch at once)", "pods complete = +y"});
}

TEST_F(WatchTest, GivesEachWatchALocalDeadlineBeyondTheServers) {
  Expect({{kPods, {ListOf({})}}, {kWatch, {Reset()}}}, {"pods complete =", "pods stale (reset)"});
  const ApiRequest watch = client_->Requests(kWatch).at(0);
  const std::chrono::seconds asked(ParseInteger(FindHeader(watch.query, "timeoutSeconds")).value());
  EXPECT_GT(watch.idle_timeout, asked);
  EXPECT_LE(watch.idle_timeout, 40s);
}

TEST_F(WatchTest, SyncsWithoutDataWhenTheServerIsDownAndReadsItLater) {
  syncs_after_ = 1;
  Expect({{kPods, {Down(), Down(), ListOf({"x"})}}},
         {"pods unread (cannot reach S: connection refused)", "pods complete = +x"});
  EXPECT_EQ(synced_after_, std::vector<std::size_t>{1});
}

TEST_F(WatchTest, FollowsOneNamespaceWhileAllAreForbidden) {
  syncs_after_ = 2;
  Expect({{kPods, {Forbidden()}},
          {"/api/v1/namespaces/a/pods", {ListOf({"x"})}},
          {"watch /api/v1/namespaces/a/pods", {{Change("ADDED", "y", 2)}}}},
         {"pods unread (forbidden)", "pods/a complete = +x", "pods/a complete +y"});
  EXPECT_EQ(synced_after_, std::vector<std::size_t>{2});
}

TEST_F(WatchTest, PicksUpARightThatIsGrantedAndKeepsDataWhenItIsRevoked) {
  Expect({{"/api/v1/nodes", {Forbidden(), Forbidden(), ListOf({"x"}), Forbidden()}},
          {"watch /api/v1/nodes", {Forbidden()}}},
         {"nodes unread (forbidden)", "nodes complete = +x", "nodes stale (forbidden)"}, Kind::kNode);
}

TEST_F(WatchTest, SeesACrdComeAndGo) {
  const Reply kueue = Groups("kueue.x-k8s.io", R"([{"version": "v1beta2", "resources": [{"resource": "workloads"}]}])");
  const Reply missing = Refused(Code::kNotFound, "gone");
  Expect(
      {{"/apis", {Groups(), Groups(), kueue, Groups()}},
       {"/apis/kueue.x-k8s.io/v1beta2/workloads", {ListOf({"x"}), missing}},
       {"watch /apis/kueue.x-k8s.io/v1beta2/workloads", {missing}}},
      {"workloads not installed =", "workloads complete = +x", "workloads stale (gone)", "workloads not installed ="},
      Kind::kWorkload);
}

}  // namespace
}  // namespace runlens::testing
