#include <gtest/gtest.h>

#include "model/pod_spec.h"
#include "model/selector.h"

namespace runlens {
namespace {

TEST(Selector, MatchesAsKubectlDoes) {
  const Labels labels = {{"team", "vision"}, {"rank", "3"}, {"example.com/spot", ""}};
  const struct {
    const char* text;
    bool want;
  } cases[] = {
      {"", true},
      {"team=vision", true},
      {" team == vision , rank ", true},
      {"team=vision,rank=4", false},
      {"team!=vision", false},
      {"absent!=x", true},
      {"absent=", false},
      {"example.com/spot=", true},
      {"example.com/spot in ()", true},
      {"!absent", true},
      {"!team", false},
      {"team in (speech, vision),rank notin (1,2)", true},
      {"team notin(vision)", false},
      {"absent notin (a)", true},
      {"rank>2,rank<10", true},
      {"rank>3", false},
      {"team>1", false},
  };
  for (const auto& c : cases) {
    const Result<Selector> selector = Selector::Parse(c.text);
    ASSERT_TRUE(selector) << c.text;
    EXPECT_EQ(selector->Matches(labels), c.want) << c.text;
    EXPECT_TRUE(Selector::Parse(selector->ToString()).value() == *selector) << c.text;
  }
}

TEST(Selector, RefusesWhatWouldSilentlyMatchNothing) {
  for (const char* text : {"=a", "a=b=c", "a b", "a in b", "a in (b", "a,,b", "!", "!a=b", "a=*", "a>b", "a<"}) {
    EXPECT_FALSE(Selector::Parse(text)) << text;
  }
}

TEST(Toleration, NeedsKeyValueAndEffectUnlessItLeavesThemOpen) {
  const Taint taint{"gpu", "h100", "NoSchedule"};
  EXPECT_TRUE((Toleration{.op = "Exists"}.Tolerates(taint)));
  EXPECT_TRUE((Toleration{.key = "gpu", .value = "h100"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{.key = "gpu"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{.key = "tpu", .op = "Exists"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{.key = "gpu", .op = "Exists", .effect = "NoExecute"}.Tolerates(taint)));
}

TEST(Toleration, ComparesTheTaintsNumberWithItsOwn) {
  const Taint taint{"sla", "950", "NoSchedule"};
  EXPECT_TRUE((Toleration{"sla", "Gt", "900"}.Tolerates(taint)));
  EXPECT_TRUE((Toleration{"sla", "Lt", "1000"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{"sla", "Gt", "950"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{"sla", "Lt", "950"}.Tolerates(taint)));
  EXPECT_FALSE((Toleration{"sla", "Gt", "900"}.Tolerates({"sla", "high", "NoSchedule"})));
}

Container Main(Amount cpu) { return {.requests = {{"cpu", cpu}}}; }
Container Init(Amount cpu) { return {.role = Container::Role::kInit, .requests = {{"cpu", cpu}}}; }
Container Sidecar(Amount cpu) { return {.role = Container::Role::kSidecar, .requests = {{"cpu", cpu}}}; }

TEST(EffectiveRequests, CountsAsTheSchedulerDoes) {
  const struct {
    const char* name;
    std::vector<Container> containers;
    Amount want;
  } cases[] = {
      {"main containers add up", {Main(1), Main(2)}, 3},
      {"small init containers are free", {Init(2), Init(2), Main(3)}, 3},
      {"a large init container counts alone", {Init(5), Main(3)}, 5},
      {"a sidecar adds to the main containers", {Sidecar(1), Main(3)}, 4},
      {"and to a later init container", {Sidecar(1), Init(5), Main(3)}, 6},
      {"but not to an earlier one", {Init(5), Sidecar(1), Main(3)}, 5},
      {"a sum saturates", {Main(kMaxAmount), Main(1)}, kMaxAmount},
  };
  for (const auto& c : cases) EXPECT_EQ(EffectiveRequests(c.containers, {}, {}).Get("cpu"), c.want) << c.name;
}

TEST(EffectiveRequests, TakesPodLevelRequestsButNotForGpusAndAddsOverhead) {
  const Container trainer{.requests = {{"cpu", 1}, {"nvidia.com/gpu", 2}}};
  const Resources total = EffectiveRequests({trainer}, {{"cpu", 10}, {"nvidia.com/gpu", 8}}, {{"cpu", 5}});
  EXPECT_EQ(total.Get("cpu"), 15);
  EXPECT_EQ(total.Get("nvidia.com/gpu"), 2);
}

}  // namespace
}  // namespace runlens
