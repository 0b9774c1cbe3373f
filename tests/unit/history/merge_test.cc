#include "history/records/merge.h"

#include <gtest/gtest.h>

#include "history/records/observation.h"
#include "history/records/record_json.h"
#include "history/records/spans.h"
#include "support/property.h"

namespace runlens {
namespace {

Time Second(int second) { return FromUnixSeconds(1'800'000'000 + second); }

// At second `now`, of a run whose pod `i` holds one GPU from `i * 10` for `lives[i]` seconds, and goes 3 seconds later.
RunRecord ObservationAt(int now, const std::vector<int>& lives) {
  RunRecord observation{
      .uid = "uid", .cluster_uid = "uid", .run_id = "team/job/train", .created_at = Second(0), .has_head = true};
  observation.head.status.lifecycle = Lifecycle::kActive;
  observation.seen_at = observation.absent_since = Second(now);
  for (int i = 0; i < std::ssize(lives); ++i) {
    const int end = (i * 10) + lives[i];
    if (now < i * 10 || now >= end + 3) continue;
    observation.pods.push_back({.uid = std::to_string(i),
                                .is_finished = now >= end,
                                .gpus = 1,
                                .began_at = Second(i * 10),
                                .ended_at = now >= end ? Second(end) : Time()});
  }
  return observation;
}

Duration TimeHeld(const RunRecord& record) {
  Duration held{};
  for (const UsageSpan& span : SpansOf(record)) held += span.period.to - span.period.from;
  return held;
}

TEST(MergeInto, CountsEachPodOnceHoweverTwoReplicasBatchAndLag) {
  EXPECT_TRUE(testing::Holds([] {
    const auto lives = *rc::gen::container<std::vector<int>>(3, rc::gen::inRange(1, 30));
    const int lag = *rc::gen::inRange(0, 8);
    const int batch = *rc::gen::inRange(1, 9);
    RunRecord stored = ObservationAt(0, lives);
    RunRecord unwritten = stored;
    for (int now = 1; now < 80; ++now) {
      MergeInto(stored, ObservationAt(now, lives));
      MergeInto(unwritten, ObservationAt(std::max(now - lag, 0), lives));
      if (now % batch == 0) MergeInto(stored, std::exchange(unwritten, ObservationAt(std::max(now - lag, 0), lives)));
      stored = DecodeRecord(EncodeRecord(stored)).value();
    }
    RC_ASSERT(TimeHeld(stored) / 1s == lives[0] + lives[1] + lives[2]);
  }));
}

TEST(MergeInto, DoesNotBringBackADeletedRunForAReplicaThatLags) {
  RunRecord record = ObservationAt(1, {100});
  MergeInto(record, DeletionOf(IdentityOf(record), Second(5), Second(5), false));
  MergeInto(record, ObservationAt(4, {100}));
  EXPECT_TRUE(record.is_deleted());
  EXPECT_EQ(TimeHeld(record), 5s);
}

}  // namespace
}  // namespace runlens
