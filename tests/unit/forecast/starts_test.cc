#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>

#include "forecast/by_history.h"
#include "forecast/by_limits.h"
#include "forecast/future.h"

namespace runlens {
namespace {

constexpr Time kNow{10'000h};
constexpr const char* kGpu = "nvidia.com/gpu";

// Queues of 8 GPUs in one cohort, whose Workloads were all submitted just now.
class Scene {
 public:
  explicit Scene(bool is_strict, int queues = 1) : is_strict_(is_strict) {
    for (int i = 0; i < queues; ++i) {
      ClusterQueue& queue = queues_.emplace_back();
      LocalQueue& local = locals_.emplace_back();
      queue.name = local.ns = local.name = local.cluster_queue = std::to_string(i);
      queue.cohort = "all";
      queue.strategy = is_strict ? "StrictFIFO" : "";
      queue.namespace_selector.emplace();
      queue.resource_groups = {{{kGpu}, {{"gpu", {{kGpu, 8}}}}}};
      system_.cluster_queues.push_back(&queue);
      system_.local_queues.push_back(&local);
    }
  }

  const Workload* Add(std::size_t gpus, std::optional<Duration> limit = {}, std::size_t queue = 0) {
    Workload& workload = workloads_.emplace_back();
    workload.name = workload.uid = fmt::format("run-{}", workloads_.size());
    workload.ns = workload.local_queue = std::to_string(queue);
    const auto spec = std::make_shared<PodSpec>(PodSpec{.requests = {{kGpu, static_cast<Amount>(gpus)}}});
    workload.pod_sets = {{.name = "main", .count = 1, .spec = spec}};
    timings_[&workload] = {.traits = {workload.ns, workload.ns, "run", static_cast<Amount>(gpus), kNow},
                           .due_at = limit ? kNow + *limit : Time(),
                           .limit = limit,
                           .keeps_order = is_strict_};
    return &workload;
  }

  Simulator Settled() const {
    Simulator simulator(system_);
    for (const Workload& workload : workloads_) {
      simulator.Submit(workload);
      simulator.Schedule();
    }
    return simulator;
  }

  Timings TimingsFor(const Simulator& simulator, std::vector<TimedRun> ended = {}) const {
    return {simulator, [this](const Workload& workload) { return timings_.at(&workload); }, std::move(ended)};
  }

  std::optional<ExpectedStart> ByHistory(const Workload* wanted, std::vector<TimedRun> ended) const {
    const Simulator simulator = Settled();
    Timings timings = TimingsFor(simulator, std::move(ended));
    return StartsByHistory(simulator, timings, {&wanted, 1}).front();
  }

 private:
  bool is_strict_;
  std::deque<ClusterQueue> queues_;
  std::deque<LocalQueue> locals_;
  std::deque<Workload> workloads_;
  std::map<const Workload*, Timing> timings_;
  KueueSettings settings_;
  QueueSystem system_{.now = kNow, .settings = &settings_};
};

TimedRun Ended(Amount gpus, Duration held, Duration ago) { return {{"0", "0", "run", gpus, kNow - ago}, held}; }

TEST(StartsByLimits, HoldHoweverEarlyOthersEnd) {
  std::mt19937 random(1);
  int bounded = 0;
  for (int round = 0; round < 150; ++round) {
    Scene scene(round % 2 == 0, round % 3 == 0 ? 2 : 1);
    for (int i = 0; i < 7; ++i) {
      const std::optional<Duration> limit = std::chrono::hours(1 + (random() % 5));
      const std::size_t gpus = 1U << (random() % 4);
      const bool has_limit = random() % 8 != 0;
      scene.Add(gpus, has_limit ? limit : std::nullopt, round % 3 == 0 ? random() % 2 : 0);
    }
    const Simulator simulator = scene.Settled();
    Timings timings = scene.TimingsFor(simulator);
    const std::vector<const Workload*> waiting = simulator.Pending();
    const auto bounds = StartsByLimits(simulator, timings, waiting);
    const Future any{
        .most_events = 100, .end_of = [&](const Workload& workload, Time admitted_at) {
          const Time early = std::max(kNow, admitted_at) + std::chrono::minutes(random() % 600);
          return Future::End{std::min(timings.DueAt(workload, admitted_at), random() % 2 == 0 ? early : kNoTime)};
        }};
    for (int attempt = 0; attempt < 20; ++attempt) {
      const PlayedFuture played = Play(simulator, any, waiting);
      for (std::size_t i = 0; i < waiting.size(); ++i) {
        bounded += bounds[i] ? 1 : 0;
        ASSERT_LE(played.starts[i].at, bounds[i] ? bounds[i]->latest : kNoTime) << "round " << round;
      }
    }
  }
  EXPECT_GT(bounded, 5000);
}

TEST(StartsByLimits, ALongLineOfLikeRunsIsWithinTheBudget) {
  Scene scene(false);
  const Workload* last = nullptr;
  for (int i = 0; i < 200; ++i) last = scene.Add(1, 1h);
  const Simulator simulator = scene.Settled();
  Timings timings = scene.TimingsFor(simulator);
  EXPECT_EQ(StartsByLimits(simulator, timings, {&last, 1}).front().value().latest, kNow + 24h);
}

TEST(StartsByHistory, TheRangeHoldsAboutFourStartsInFive) {
  std::mt19937 random(2);
  const auto any_length = [&] { return std::chrono::seconds(std::lround(600 * std::pow(1.003, random() % 1000))); };
  int within = 0;
  for (int round = 0; round < 100; ++round) {
    Scene scene(true);
    const Workload* last = nullptr;
    for (int i = 0; i < 4; ++i) last = scene.Add(4);
    std::vector<TimedRun> past;
    for (int i = 0; i < 50; ++i) past.push_back(Ended(4, any_length(), 200h + (i * 1h)));
    const ExpectedStart start = scene.ByHistory(last, past).value();
    const Future real{.most_events = 100, .end_of = [&](const Workload& /*workload*/, Time admitted_at) {
                        return Future::End{std::max(kNow, admitted_at) + any_length()};
                      }};
    const Time at = Play(scene.Settled(), real, {&last, 1}).starts.front().at;
    within += start.earliest <= at && at <= start.latest ? 1 : 0;
  }
  EXPECT_GE(within, 70);
  EXPECT_LE(within, 95);
}

TEST(StartsByHistory, AStreamOfSmallRunsStarvesALargeOneUnlessTheOrderIsStrict) {
  std::vector<TimedRun> past;
  for (int i = 1; i <= 300; ++i) past.push_back(Ended(1, 1h, i * 15min));
  for (const bool is_strict : {true, false}) {
    Scene scene(is_strict);
    scene.Add(1);
    const std::optional<ExpectedStart> start = scene.ByHistory(scene.Add(8), past);
    EXPECT_EQ(start ? start->likely : Time(), is_strict ? kNow + 1h : Time());
  }
}

TEST(StartsByHistory, AStartIsTheSameWhicheverOthersAreWanted) {
  Scene scene(false);
  for (int i = 0; i < 12; ++i) scene.Add(1U << (i % 3));
  std::vector<TimedRun> past;
  for (int i = 1; i <= 60; ++i) past.push_back(Ended(1 << (i % 3), (1 + (i % 7)) * 10min, i * 1h));
  const Simulator simulator = scene.Settled();
  const std::vector<const Workload*> waiting = simulator.Pending();
  Timings timings = scene.TimingsFor(simulator, past);
  const auto together = StartsByHistory(simulator, timings, waiting);
  std::ranges::reverse(past);
  for (std::size_t i = 0; i < waiting.size(); ++i) EXPECT_EQ(scene.ByHistory(waiting[i], past), together[i].value());
}

}  // namespace
}  // namespace runlens
