#include <gtest/gtest.h>

#include "rollout/conclusion.h"
#include "rollout/narrator.h"
#include "rollout/nomad_rollout.h"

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
    job.pod_sets = {{.name = "g", .count = 1, .spec = std::make_shared<PodSpec>()}};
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
    const Rollout rollout = RolloutOf(LatestRelease(c.record), c.record, {}, settling);
    const Conclusion conclusion = Conclude(rollout, {}).value_or(Conclusion());
    EXPECT_EQ(conclusion.outcome, c.want) << c.name;
    EXPECT_NE(conclusion.text.find(c.told), std::string::npos) << c.name << ": " << conclusion.text;
  }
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
