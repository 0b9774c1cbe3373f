#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "rollout/conclusion.h"
#include "rollout/narrator.h"
#include "rollout/nomad_rollout.h"
#include "sources/nomad/decode.h"

namespace runlens {
namespace {

using Outcome = Conclusion::Outcome;
using Stage = Attempt::Stage;

struct Version {
  int submitted = 0;  // Equal for Nomad's own revert and what it copies.
  std::uint64_t spec = 0;
  bool is_stable = false;
};

// A service whose deployments and failed allocations Nomad has collected. One healthy allocation runs `running`.
JobRecord Collected(const std::vector<Version>& versions, std::int64_t running) {
  JobRecord record;
  for (const Version& version : versions) {
    NomadJob& job = record.versions.emplace_back();
    job.name = "web";
    job.scheduler = "service";
    job.uses_deployments = true;
    job.version = std::ssize(record.versions) - 1;
    job.submitted_at = Time(1s * (version.submitted + 1));
    job.spec_hash = version.spec;
    job.is_stable = version.is_stable;
    auto spec = std::make_shared<PodSpec>();
    spec->containers = {{.name = "app"}, {.name = "tidy", .role = Container::Role::kInit}};
    job.pod_sets = {{.name = "g", .count = 1, .spec = spec}};
  }
  auto allocation = std::make_shared<Allocation>();
  allocation->spec = std::make_shared<PodSpec>();
  allocation->phase = Pod::Phase::kRunning;
  allocation->healthy = true;
  allocation->job_version = running;
  if (running >= 0) record.allocations.push_back(allocation);
  return record;
}

TEST(NomadRollout, GivesTheSameVerdictOnceDeploymentsAreCollected) {
  const struct {
    const char* name;
    JobRecord record;
    Outcome want;
    const char* told;
  } cases[] = {
      {"a stable version", Collected({{0, 1, true}, {1, 2, true}}, 1), Outcome::kSucceeded, "web v1"},
      {"a canary that failed beside the old version", Collected({{0, 1, true}, {1, 2, false}}, 0), Outcome::kFailed,
       "1 of 1 still runs, on v0"},
      {"a revert to the newest stable version", Collected({{0, 1, true}, {1, 2}, {2, 3}, {0, 1, true}}, 3),
       Outcome::kReverted, "v0 runs again, as v3"},
      {"a revert is born stable, even if it never runs", Collected({{0, 1, true}, {1, 2}, {0, 1, true}}, -1),
       Outcome::kFailed, "failed too"},
      {"going back from a version that worked", Collected({{0, 1, true}, {1, 2, true}, {2, 1, true}}, 2),
       Outcome::kSucceeded, "web v2"},
  };
  for (const auto& c : cases) {
    Settling settling(kDefaultSettle);
    const Rollout rollout = RolloutOf(LatestRelease(c.record, settling), c.record, {}, settling);
    const Conclusion conclusion = Conclude(rollout, {}).value_or(Conclusion());
    EXPECT_EQ(conclusion.outcome, c.want) << c.name;
    EXPECT_NE(conclusion.text.find(c.told), std::string::npos) << c.name << ": " << conclusion.text;
  }
}

struct Event {
  const char* type;
  int second;
  int exit_code = 0;
  const char* task = "app";
};

// It is made in the second of its first event, which is also its index.
AllocationPtr AllocationOf(std::int64_t version, std::string_view status, const std::vector<Event>& events,
                           int slot = 0) {
  std::map<std::string, std::vector<std::string>> by_task;
  for (const Event& event : events) {
    by_task[event.task].push_back(fmt::format(R"({{"Type": "{}", "Time": {}000000000, "ExitCode": {}}})", event.type,
                                              event.second, event.exit_code));
  }
  std::vector<std::string> tasks;
  tasks.reserve(by_task.size());
  for (const auto& [task, its_events] : by_task) {
    tasks.push_back(fmt::format(R"("{}": {{"State": "{}", "StartedAt": "{}", "Events": [{}]}})", task,
                                status == "running" ? "running" : "dead",
                                FormatRfc3339(Time(1s * events.front().second)), Join(its_events, ",")));
  }
  const std::string stub = fmt::format(
      R"({{"Name": "web.g[{0}]", "TaskGroup": "g", "JobVersion": {1}, "CreateIndex": {2}, "CreateTime": {2}000000000,
           "ClientStatus": "{3}", "TaskStates": {{{4}}}}})",
      slot, version, events.front().second, status, Join(tasks, ","));
  TextPool pool;
  return std::make_shared<Allocation>(DecodeAllocation(Json::Parse(stub).value(), pool));
}

TEST(NomadRollout, JudgesAReplacedVersionByHowItLastRan) {
  const AllocationPtr crashed = AllocationOf(1, "failed", {{"Started", 10}, {"Terminated", 40, 9}});
  const Event kill{"Killing", 100};
  const Event killed{"Terminated", 101, 130};
  const struct {
    const char* name;
    std::vector<AllocationPtr> allocations;
    bool has_worked;
  } cases[] = {
      {"Nomad stopped it", {AllocationOf(1, "complete", {{"Started", 10}, kill, killed})}, true},
      {"it had crashed", {crashed}, false},
      {"it waited for a restart", {AllocationOf(1, "complete", {{"Started", 10}, {"Terminated", 95, 9}, kill})}, false},
      {"it had only just restarted",
       {AllocationOf(1, "complete", {{"Started", 10}, {"Terminated", 90, 9}, {"Started", 95}, kill, killed})},
       false},
      {"it had restarted long before",
       {AllocationOf(1, "complete", {{"Started", 10}, {"Terminated", 20, 9}, {"Started", 25}, kill, killed})},
       true},
      {"its replacement had only just started",
       {crashed, AllocationOf(1, "complete", {{"Started", 95}, kill, killed})},
       false},
      {"its replacement had stayed up", {crashed, AllocationOf(1, "complete", {{"Started", 50}, kill, killed})}, true},
      {"its replacement was updated in place", {crashed, AllocationOf(2, "running", {{"Started", 50}})}, true},
      {"it was down when it was updated in place",
       {AllocationOf(2, "pending", {{"Started", 10}, {"Terminated", 95, 9}, {"Started", 105}, {"Terminated", 106, 9}})},
       false},
      {"it crashed only after an update in place",
       {AllocationOf(2, "failed", {{"Started", 10}, {"Terminated", 20, 9}, {"Started", 25}, {"Terminated", 106, 9}})},
       true},
      {"a poststop task failed",
       {AllocationOf(1, "failed",
                     {{"Started", 10}, kill, killed, {"Started", 102, 0, "tidy"}, {"Terminated", 103, 1, "tidy"}})},
       true},
  };
  for (const auto& c : cases) {
    for (const bool is_revert : {true, false}) {
      JobRecord record = Collected({{0, 1, true}, {1, 2, true}, {2, is_revert ? 1U : 3U, true}}, -1);
      record.versions.back().modify_index = 100;
      record.versions.back().submitted_at = Time(100s);
      record.allocations = c.allocations;
      record.allocations.push_back(AllocationOf(2, "running", {{"Started", 110}}));
      Settling settling(kDefaultSettle);
      settling.SetTime(Time(1000s));
      const Rollout rollout = RolloutOf({.version = 1}, record, {}, settling);
      const Conclusion conclusion = Conclude(rollout, {}).value_or(GiveUp(rollout, 0s));
      SCOPED_TRACE(fmt::format("{}: {}", c.name, conclusion.text));
      EXPECT_EQ(conclusion.outcome == Outcome::kSucceeded, c.has_worked);
      EXPECT_EQ(conclusion.outcome == Outcome::kReverted, is_revert && !c.has_worked);
      EXPECT_EQ(LatestRelease(record, settling).version, is_revert && !c.has_worked ? 1 : 2);
    }
  }
}

TEST(NomadRollout, ALateWatchKnowsThatAVersionHadNotSettled) {
  constexpr int kReplacedAt = 1000;
  const auto stopped = [](int from, int until, int slot = 0) {
    return AllocationOf(1, "complete", {{"Started", from}, {"Killing", until}, {"Terminated", until, 130}}, slot);
  };
  const struct {
    const char* name;
    std::vector<AllocationPtr> allocations;
    bool has_settled;
    Duration settle = kDefaultSettle;
    bool has_check = false;
  } cases[] = {
      {"it was just old enough", {stopped(985, 1001)}, true},
      {"it was a second too young", {stopped(986, 1001)}, false},
      {"it ran on while the next one came up", {stopped(995, 1100)}, false},
      {"it was updated in place while young", {AllocationOf(2, "running", {{"Started", 995}})}, false},
      {"it was updated in place when old", {AllocationOf(2, "running", {{"Started", 900}})}, true},
      {"it had settled before it was moved", {stopped(900, 990), stopped(995, 1001)}, true},
      {"one replica was too young", {stopped(900, 1001), stopped(995, 1001, 1)}, false},
      {"an old replica vouched for a young one", {stopped(400, 1001), stopped(995, 1001, 1)}, true},
      {"only one that was placed beside the next one's canary is left", {stopped(1006, 1100)}, true},
      {"a check vouched for it", {stopped(995, 1001)}, true, kDefaultSettle, true},
      {"no wait is asked for", {stopped(1002, 1003)}, true, 0s},
  };
  for (const auto& c : cases) {
    for (const bool is_revert : {true, false}) {
      JobRecord record = Collected({{0, 1, true}, {1, 2, true}, {kReplacedAt - 1, is_revert ? 1U : 3U, true}}, -1);
      record.versions.back().modify_index = kReplacedAt + 5;
      if (c.has_check) record.versions[1].checked_groups = {"g"};
      record.allocations = c.allocations;
      record.allocations.push_back(AllocationOf(2, "running", {{"Started", kReplacedAt + 10}}));
      Settling settling(c.settle);
      settling.SetTime(Time(2000s));
      const Rollout rollout = RolloutOf({.version = 1}, record, {}, settling);
      const Conclusion conclusion = Conclude(rollout, {}).value_or(GiveUp(rollout, 0s));
      const Outcome cut_short = is_revert ? Outcome::kReverted : Outcome::kCancelled;
      EXPECT_EQ(conclusion.outcome, c.has_settled ? Outcome::kSucceeded : cut_short)
          << c.name << ": " << conclusion.text;
    }
  }
}

TEST(NomadRollout, ReadsOnlyTheLogOfTheCulprit) {
  for (const bool is_replaced : {true, false}) {
    JobRecord record = Collected({{0, 1, true}, {99, 2, true}}, -1);
    if (!is_replaced) record.versions.pop_back();
    for (int slot = 0; slot < 5; ++slot)
      record.allocations.push_back(AllocationOf(0, "pending", {{"Started", 10}, {"Terminated", 95, 9}}, slot));
    std::set<const Allocation*> read;
    const NomadEvidence evidence{.read_log = [&](const AllocationPtr& allocation, const Text&) {
      read.insert(allocation.get());
      return std::nullopt;
    }};
    Settling settling(kDefaultSettle);
    settling.SetTime(Time(1000s));
    EXPECT_TRUE(RolloutOf({.version = 0}, record, evidence, settling).attempt.trouble);
    EXPECT_EQ(read.size(), 1) << is_replaced;
  }
}

TEST(NomadRollout, ANewerVersionDoesNotEndAWaitWithSuccess) {
  Settling settling(kDefaultSettle);
  const JobRecord without_allocations = Collected({{0, 1, true}}, -1);
  EXPECT_FALSE(Conclude(RolloutOf({.version = 0}, without_allocations, {}, settling), {}));
  const JobRecord replaced = Collected({{0, 1, true}, {1, 2, true}}, 1);
  EXPECT_EQ(Conclude(RolloutOf({.version = 0}, replaced, {}, settling), {}).value_or(Conclusion()).outcome,
            Outcome::kCancelled);
}

TEST(Narrator, SaysLittleOfALargeRolloutThatFlickers) {
  Narrator narrator;
  std::size_t lines = 0;
  for (int done = 0; done < 1000; ++done) {
    Rollout rollout{.name = "web", .attempt = {"v1", Stage::kUnderWay, "1000 pods", 1000, done - (done % 7)}};
    if (done % 2 == 0) rollout.attempt.trouble = {.key = "exit 1", .place = "pod " + std::to_string(done)};
    lines += narrator.Tell(rollout).size();
  }
  EXPECT_EQ(lines, 6);
}

TEST(Narrator, PutsBackEvidenceThatHasGone) {
  Narrator narrator;
  Rollout failing{.attempt = {.version = "v1", .stage = Stage::kUnderWay}};
  failing.attempt.trouble = {.cause = Cause::kHealthCheckFailed, .what = "a check fails", .quote = "no cache"};
  narrator.Tell(failing);
  Rollout failed{.attempt = {.version = "v1", .stage = Stage::kFailed}};
  narrator.Tell(failed);
  const Conclusion conclusion = Conclude(failed, {}).value_or(Conclusion());
  EXPECT_EQ(conclusion.cause, Cause::kHealthCheckFailed);
  EXPECT_NE(conclusion.text.find("no cache"), std::string::npos);
}

TEST(Conclude, NeverGivesSuccessAfterARevert) {
  for (const Stage stage : {Stage::kUnseen, Stage::kUnderWay, Stage::kAwaitingPromotion, Stage::kSucceeded,
                            Stage::kFailed, Stage::kCancelled}) {
    for (const WatchGoal goal : {WatchGoal{}, WatchGoal{.fail_fast = true}, WatchGoal{.until_canary = true}}) {
      const Rollout rollout{.attempt = {.stage = Stage::kFailed}, .revert = Revert{"v0", {.stage = stage}}};
      EXPECT_NE(Conclude(rollout, goal).value_or(GiveUp(rollout, 1s)).outcome, Outcome::kSucceeded);
    }
  }
}

}  // namespace
}  // namespace runlens
