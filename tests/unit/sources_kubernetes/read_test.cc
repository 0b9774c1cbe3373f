#include <gtest/gtest.h>

#include <algorithm>

#include "scripted_client.h"
#include "sources/kubernetes/raw_lists.h"
#include "sources/kubernetes/requests.h"
#include "sources/kubernetes/source.h"

namespace runlens::testing {
namespace {

using Lines = std::vector<std::string>;

constexpr const char* kPods = "/api/v1/pods";
constexpr const char* kOldWorkloads = "/apis/kueue.x-k8s.io/v1beta1/workloads";
constexpr const char* kNewWorkloads = "/apis/kueue.x-k8s.io/v1beta2/workloads";

class ReadTest : public ::testing::Test {
 protected:
  // A summary of each batch, sorted.
  Lines Read(ScriptedClient::Script script, SourceRequest request, const KubernetesSourceOptions& options = {}) {
    client_ = std::make_shared<ScriptedClient>(std::move(script));
    std::mutex mutex;
    Lines lines;
    request.on_batch = [&](const Batch& batch) {
      const std::scoped_lock lock(mutex);
      lines.push_back(Summary(batch));
    };
    MakeKubernetesSource(client_, options)->Read(request);
    std::ranges::sort(lines);
    return lines;
  }

  std::shared_ptr<ScriptedClient> client_;
};

TEST_F(ReadTest, ReadsBuiltInKindsFromTheCacheWithoutDiscovery) {
  const SourceRequest request{.needs = {{Kind::kPod}, {Kind::kPod, "a"}}};
  EXPECT_EQ(Read({{kPods, {ListOf({"x", "y"})}}}, request), Lines{"pods complete = +x +y"});
  ASSERT_EQ(client_->Requests().size(), 1U);
  EXPECT_EQ(client_->Sent(kPods, "resourceVersion"), Lines{"0"});
  EXPECT_PRED2(Contains, client_->Requests()[0].accept, "protobuf");
  Read({}, request, {.json_only = true});
  EXPECT_EQ(client_->Requests()[0].accept, "application/json");
}

TEST_F(ReadTest, PagesAConsistentListAndStartsOverWhenItExpires) {
  const SourceRequest request{.needs = {{Kind::kPod}}, .consistent = true};
  EXPECT_EQ(Read({{kPods, {ListOf({"x"}, 1, "p2"), ListOf({}, 1, "p3"), ListOf({"y"})}}}, request),
            Lines{"pods complete = +x +y"});
  EXPECT_EQ(client_->Sent(kPods, "continue"), (Lines{"", "p2", "p3"}));
  EXPECT_EQ(client_->Sent(kPods, "resourceVersion"), (Lines{"", "", ""}));
  EXPECT_EQ(Read({{kPods, {ListOf({"old"}, 1, "p2"), Refused(Code::kExpired, "too old"), ListOf({"new"})}}}, request),
            Lines{"pods complete = +new"});
}

TEST(List, ReadsInPagesWhatWasTooLongForOneRequest) {
  Reply broken_off = ListOf(std::vector<std::string>(600, "old"));
  broken_off.cut = Error{Code::kUnavailable, "closed"};
  const Endpoint pods{FindResourceType("", "Pod"), "v1"};
  const ScriptedClient::Script script{{kPods, {broken_off, ListOf({"x"}, 1, "p2"), ListOf({"y"})}}};

  const ScriptedClient slow(script);
  const Result<DecodedList> list = List(slow, pods, {.slow_after = 0s});
  ASSERT_TRUE(list);
  EXPECT_EQ(list->objects.size(), 2U);
  EXPECT_EQ(slow.Sent(kPods, "limit"), (Lines{"", "2000", "2000"}));

  const ScriptedClient quick(script);
  EXPECT_FALSE(List(quick, pods, {.slow_after = 1h}));
  EXPECT_EQ(quick.Requests().size(), 1U);
}

TEST_F(ReadTest, FallsBackToOneNamespaceAndReportsBoth) {
  EXPECT_EQ(
      Read({{kPods, {Forbidden()}}, {"/api/v1/nodes", {Forbidden()}}, {"/api/v1/namespaces/a/pods", {ListOf({"x"})}}},
           {.needs = {{Kind::kPod}, {Kind::kNode}}, .fallback_ns = "a"}),
      (Lines{"nodes unread (forbidden)", "pods unread (forbidden)", "pods/a complete = +x"}));
}

TEST_F(ReadTest, NeverTakesAFailureForAnEmptyList) {
  const Reply replies[] = {
      Refused(Code::kNotFound, "a wrong prefix"),
      {.body = "<html>", .content_type = "text/html"},
      {.body = R"({"items":[)"},
      {.body = R"({"items":[)" + Item("x"), .cut = Error{Code::kUnavailable, "reset"}},
  };
  for (const Reply& reply : replies) {
    const Lines lines = Read({{kPods, {reply}}}, {.needs = {{Kind::kPod}}});
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_TRUE(lines[0].starts_with("pods unread (") && lines[0].ends_with(")")) << lines[0];
  }
}

TEST_F(ReadTest, StopsAskingAServerThatIsDownOrRejectsUs) {
  for (const Reply& reply : {Down(), Refused(Code::kUnauthenticated, "expired")}) {
    ScriptedClient::Script script{{"/apis", {reply}}};
    SourceRequest request;
    for (const ResourceType& type : ResourceTypes()) {
      request.needs.push_back({type.kind});
      script[fmt::format("/{}/v1/{}", type.group.empty() ? "api" : fmt::format("apis/{}", type.group), type.plural)] = {
          reply};
    }
    const Lines lines = Read(script, request);
    EXPECT_EQ(lines.size(), ResourceTypes().size());
    for (const std::string& line : lines) EXPECT_EQ(After(line, " "), "unread (" + reply.refusal->message + ")");
    EXPECT_LE(client_->Requests().size(), 4U);
  }
}

TEST_F(ReadTest, ChoosesTheVersionByDiscovery) {
  const auto kueue = [](std::string_view versions) { return Groups("kueue.x-k8s.io", versions); };
  const Reply both = kueue(R"([{"version": "v1beta1", "resources": [{"resource": "workloads"}]},
                               {"version": "v1beta2", "resources": [{"resource": "workloads"}]}])");
  const Reply legacy{
      R"({"kind": "APIGroupList", "groups": [{"name": "kueue.x-k8s.io", "versions": [{"version": "v1beta1"}]}]})"};
  const struct {
    const char* name;
    ScriptedClient::Script script;
    const char* want;
  } cases[] = {
      {"the newest", {{"/apis", {both}}}, "complete = +new"},
      {"by resource",
       {{"/apis", {kueue(R"([{"version": "v1beta2", "resources": [{"resource": "cohorts"}]},
                             {"version": "v1beta1", "resources": [{"resource": "workloads"}]}])")}}},
       "complete = +old"},
      {"around a dead webhook",
       {{"/apis", {both}}, {kNewWorkloads, {Refused(Code::kUnavailable, "conversion webhook for x failed")}}},
       "complete = +old"},
      {"legacy",
       {{"/apis", {legacy}}, {"/apis/kueue.x-k8s.io/v1beta1", {{R"({"resources": [{"name": "workloads"}]})"}}}},
       "complete = +old"},
      {"a broken legacy group",
       {{"/apis", {legacy}}, {"/apis/kueue.x-k8s.io/v1beta1", {Refused(Code::kUnavailable, "broken")}}},
       "unread (broken)"},
      {"no CRD", {{"/apis", {Groups()}}}, "not installed ="},
      {"another group is stale",
       {{"/apis", {Groups("ray.io", R"([{"version": "v1", "freshness": "Stale"}])")}}},
       "not installed ="},
      {"its group is stale",
       {{"/apis", {kueue(R"([{"version": "v1beta2", "freshness": "Stale"}])")}}},
       "unread (the server's discovery of kueue.x-k8s.io is stale)"},
      {"an unknown version",
       {{"/apis", {kueue(R"([{"version": "v9", "resources": [{"resource": "workloads"}]}])")}}},
       "unread (served only as v9, which runlens cannot read)"},
      {"no discovery", {}, "unread (no path)"},
  };
  for (const auto& c : cases) {
    ScriptedClient::Script script = c.script;
    script.insert({{kOldWorkloads, {ListOf({"old"})}}, {kNewWorkloads, {ListOf({"new"})}}});
    EXPECT_EQ(Read(script, {.needs = {{Kind::kWorkload}}}), Lines{fmt::format("workloads {}", c.want)}) << c.name;
  }
}

TEST_F(ReadTest, AsksForDiscoveryOnceWhetherItWorksOrNot) {
  for (const Reply& reply : {Groups(), Refused(Code::kUnavailable, "broken")}) {
    Read({{"/apis", {reply}}}, {.needs = {{Kind::kOwner}, {Kind::kWorkload}}});
    EXPECT_EQ(client_->Requests("/apis").size(), 1U);
  }
}

TEST(ReadRawLists, HandsOverEachBodyAndReportsEveryKind) {
  const ScriptedClient client({{"/apis", {Groups()}},
                               {"/apis/batch/v1/jobs", {Forbidden()}},
                               {"/apis/batch/v1/namespaces/a/jobs", {ListOf({"x"})}}});
  Lines seen;
  const auto on_list = [&](const RawList& list) -> Result<void> {
    seen = {list.api_version, list.collection.ns, ReadAll(*list.body, 1000).value()};
    return {};
  };
  EXPECT_EQ(ReadRawLists(client, {.fallback_ns = "a", .on_list = on_list}).size(), ResourceTypes().size() + 1);
  EXPECT_EQ(seen, (Lines{"batch/v1", "a", ListOf({"x"}).body}));
}

}  // namespace
}  // namespace runlens::testing
