#include "cluster/cluster.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "cluster/run_cursor.h"
#include "sources/common/broken_source.h"
#include "sources/files/source.h"

namespace runlens {
namespace {

ClusterParts PartsOf(std::unique_ptr<Source> source, Time now) {
  ClusterParts parts{.clock = [now] { return now; }};
  parts.sources.push_back(std::move(source));
  return parts;
}

TEST(Cluster, TwoInOneProcessHaveTheirOwnRunsGapsAndTime) {
  const Time noon = FromUnixSeconds(43'200);
  Cluster demo(PartsOf(OpenDemo().value(), noon));
  Cluster down(PartsOf(MakeBrokenSource(System::kKubernetes, {Code::kUnavailable, "no route"}), noon));
  for (Cluster* cluster : {&demo, &down}) cluster->StartWatching();
  for (const Cluster* cluster : {&demo, &down}) ASSERT_TRUE(cluster->AwaitFirstRead({}));

  EXPECT_NE(demo.TakeSnapshot().FindRunById("llm-research/job/long-context-32k"), nullptr);
  EXPECT_TRUE(demo.Gaps(demo.TakeSnapshot(), RunKinds(), Scope()).empty());
  EXPECT_GT(demo.Now(), noon) << "a recording has its own time";
  EXPECT_TRUE(RunCursor().Advance(down.TakeSnapshot()).ids.empty());
  EXPECT_FALSE(down.Gaps(down.TakeSnapshot(), RunKinds(), Scope()).empty());
  EXPECT_EQ(down.TakeSnapshot().now(), noon);
}

// It has no pods, and tells when the cluster has taken in that it is synced.
struct EmptySource : Source {
  System system() const override { return System::kKubernetes; }
  std::string Describe() const override { return "empty"; }
  std::string DefaultNamespace() const override { return ""; }
  void Read(const SourceRequest& request) override {
    request.on_batch({.coverage = {{system(), Kind::kPod, "pods", ""}, Coverage::State::kComplete}});
  }
  void Watch(const SourceRequest& request) override {
    Read(request);
    request.on_synced();
    synced.count_down();
  }

  std::latch synced{1};
};

TEST(Cluster, TellsListenersAtOnceThatItIsSynced) {
  auto source = std::make_unique<EmptySource>();
  const std::latch& synced = source->synced;
  Cluster cluster(PartsOf(std::move(source), Time()));
  std::atomic<bool> was_told = false;
  const Cluster::Subscription subscription = cluster.Subscribe([&] { was_told = was_told || cluster.IsSynced(); });
  cluster.StartWatching();
  synced.wait();
  EXPECT_TRUE(was_told);
}

TEST(RunCursor, GivesAllRunsOnceAndThenWhatHasChanged) {
  Cluster demo(PartsOf(OpenDemo().value(), Time()));
  demo.Fetch(RunKinds(), Scope(), {});
  RunCursor cursor;
  const RunCursor::Changes first = cursor.Advance(demo.TakeSnapshot());
  EXPECT_TRUE(first.is_whole);
  EXPECT_GE(first.ids.size(), 33);
  const RunCursor::Changes second = cursor.Advance(demo.TakeSnapshot());
  EXPECT_FALSE(second.is_whole);
  EXPECT_TRUE(second.ids.empty());
}

}  // namespace
}  // namespace runlens
