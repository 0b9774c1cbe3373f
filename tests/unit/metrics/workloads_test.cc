#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "metrics/goodput.h"
#include "metrics/workload_events.h"

namespace runlens {
namespace {

const Time kStart = FromUnixSeconds(1'000'000);

Condition Is(const char* type, const char* reason = "", Duration after = {}) {
  return {type, "True", reason, "", kStart + after};
}
Condition Not(const char* type, const char* reason, const char* message = "") {
  return {type, "False", reason, message, kStart};
}

// Three pods of two GPUs each.
Workload With(const std::vector<Condition>& conditions) {
  Workload workload;
  workload.ns = "ns";
  workload.name = workload.uid = "w";
  workload.created_at = kStart;
  workload.conditions = conditions;
  workload.pod_sets = {
      {.name = "main", .count = 3, .spec = std::make_shared<PodSpec>(PodSpec{.requests = {{"amd.com/gpu", 2}}})}};
  return workload;
}

std::vector<DatadogEvent> EventsBetween(const Workload& before, const Workload& after) {
  WorkloadEvents events;
  EXPECT_TRUE(events.Compare(std::vector{&before}).empty());
  return events.Compare(std::vector{&after});
}

TEST(WorkloadEvents, FireOnAChangeOfStatusReasonOrTime) {
  const Condition pending = Not("QuotaReserved", "Pending", "3 more needed");
  const struct {
    const char* name;
    std::vector<Condition> before;
    std::vector<Condition> after;
    std::string want;
  } cases[] = {
      {"a classic refusal", {}, {pending}, "pending"},
      {"a granular one",
       {Not("QuotaReserved", "PendingEvaluation")},
       {Not("QuotaReserved", "WaitingForQuota")},
       "pending"},
      {"not tried yet", {}, {Not("QuotaReserved", "PendingEvaluation")}, ""},
      {"a new message", {pending}, {Not("QuotaReserved", "Pending", "2 more needed")}, ""},
      {"in Kueue's order",
       {pending},
       {Is("PodsReady"), Is("Admitted"), Is("QuotaReserved")},
       "quota reserved,admitted,running"},
      {"admitted again unseen", {Is("Admitted")}, {Is("Admitted", "", 9s)}, "admitted"},
      {"only what changed", {Is("Admitted")}, {Is("Finished", "Failed"), Is("Admitted")}, "finished"},
  };
  for (const auto& c : cases) {
    std::vector<std::string> got;
    for (const DatadogEvent& event : EventsBetween(With(c.before), With(c.after)))
      got.emplace_back(After(event.title, "ns/w "));
    EXPECT_EQ(Join(got, ","), c.want) << c.name;
  }
}

TEST(Datagrams, CutALongEventBetweenCharacters) {
  std::string text = "two\nlines ";
  while (text.size() < 32'000) text += "训";
  Datagrams batch(1432);
  batch.AddEvent({.title = "a\nb|c", .text = text, .aggregation_key = "k", .tags = Tags().Add("a", "b")});
  const std::string& message = batch.payloads().at(0);
  const std::string_view sent = Before(After(message, "|"), "|k:");
  EXPECT_LE(message.size(), 1432U);
  EXPECT_TRUE(message.starts_with(fmt::format("_e{{5,{}}}:a b_c|two\\nlines 训", sent.size()))) << message;
  EXPECT_TRUE(sent.ends_with("训..."));
}

// "admitted badput reason scheduler_reason", after half an hour.
std::string GoodputBetween(const Workload& before, const Workload& after) {
  GoodputMeter meter;
  Datagrams batch(8192);
  meter.Poll(std::vector<GoodputMeter::Subject>{{&before}}, kStart, {}, batch);
  meter.Poll(std::vector<GoodputMeter::Subject>{{&after}}, kStart + 30min, {}, batch);
  if (batch.payloads().empty()) return "";
  const std::vector<std::string_view> lines = Split(batch.payloads().front(), '\n');
  const auto value = [](std::string_view line) { return Before(After(line, ":"), "|"); };
  return std::string(
      Trim(fmt::format("{} {} {} {}", value(lines.at(0)), value(lines.at(1)),
                       Before(After(lines.at(1), ",reason:"), ","), After(lines.at(1), "scheduler_reason:"))));
}

TEST(GoodputMeter, ChargesTheStateAtTheStartOfAnInterval) {
  const Condition unready = Not("PodsReady", "WaitForStart");
  const struct {
    std::vector<Condition> state;
    std::string want;
  } cases[] = {
      {{Is("Admitted"), Is("PodsReady")}, "3 0"},
      {{Is("Admitted")}, ""},
      {{Is("Admitted"), Is("PodsReady"), Is("Finished")}, ""},
      {{Is("Admitted"), Not("PodsReady", "WaitForRecovery")}, ""},
      {{Is("Admitted"), unready}, "0 3 startup_or_system WaitForStart"},
      {{unready, Not("Admitted", "UnsatisfiedChecks")}, "0 3 startup_or_system UnsatisfiedChecks"},
      {{unready, Not("QuotaReserved", "Pending", "couldn't assign flavors: insufficient unused quota")},
       "0 3 quota_or_capacity Pending"},
      {{unready, Not("QuotaReserved", "Pending", "Couldn't assign flavors: taint")},
       "0 3 placement_or_topology Pending"},
      {{unready, Not("QuotaReserved", "Inadmissible", "LocalQueue q doesn't exist")},
       "0 3 configuration_or_request Inadmissible"},
      {{unready, Not("QuotaReserved", "PendingEvaluation", "insufficient quota")},
       "0 3 other_or_unknown PendingEvaluation"},
      {{Is("Admitted"), Is("PodsReady"), Is("Evicted", "Preempted"), Is("Preempted", "InClusterQueue")},
       "0 3 preemption_or_reclaim InClusterQueue"},
      {{unready, Is("Evicted", "PodsReadyTimeout")}, "0 3 startup_or_system PodsReadyTimeout"},
      {{unready, Is("Evicted", "PodsReadyTimeout"), Not("QuotaReserved", "WaitingForQuota")},
       "0 3 quota_or_capacity WaitingForQuota"},
  };
  for (const auto& c : cases) EXPECT_EQ(GoodputBetween(With(c.state), With({})), c.want) << &c - cases;
}

TEST(GoodputMeter, CountsOnlyWhatIsHeldAndOnlyUntilTheFinish) {
  Workload running = With({Is("Admitted"), Is("PodsReady")});
  EXPECT_EQ(GoodputBetween(running, With({Is("Finished", "", 15min)})), "1.5 0");
  running.assignments = {{.name = "main", .count = 2}};
  running.reclaimable = {{"main", 1}};
  EXPECT_EQ(GoodputBetween(running, running), "1 0");
  running.active = false;
  EXPECT_EQ(GoodputBetween(running, running), "");
}

}  // namespace
}  // namespace runlens
