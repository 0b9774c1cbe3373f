#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "activity/limits.h"
#include "diagnose/logs/logs_wanted.h"
#include "diagnose/lookups.h"
#include "diagnose/waiting/kueue/topology_room.h"
#include "model/verdict.h"
#include "nodes/fit.h"
#include "queues/gang_index.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {

class KeptOutlooks;

// What the runs of one snapshot share, each worked out at its first use.
class Surroundings {
 public:
  // `outlooks` are those of earlier snapshots, if any were kept.
  explicit Surroundings(const Snapshot& snapshot, std::shared_ptr<KeptOutlooks> outlooks = nullptr)
      : snapshot_(&snapshot), order_(snapshot), outlooks_(std::move(outlooks)) {}

  QueueOrder& order() { return order_; }
  QuotaTree& quota() { return quota_ ? *quota_ : quota_.emplace(*snapshot_); }
  GangIndex& gangs() { return gangs_ ? *gangs_ : gangs_.emplace(*snapshot_); }
  KeptOutlooks& outlooks();
  // For the domains that these node labels make.
  TopologyRoom& RoomIn(const std::vector<Text>& labels);
  // In order.
  const std::vector<std::string_view>& LocalQueuesIn(const Text& ns);
  // The newest Warning about the run's Workload, found by the Workload's name. Null if there is none.
  const Event* WorkloadWarningOf(const Run& run);

 private:
  const Snapshot* snapshot_;
  QueueOrder order_;
  std::shared_ptr<KeptOutlooks> outlooks_;
  std::optional<QuotaTree> quota_;
  std::optional<GangIndex> gangs_;
  std::map<std::vector<Text>, TopologyRoom> rooms_;
  std::optional<std::map<Text, std::vector<std::string_view>>> local_queues_;
  std::optional<std::map<std::pair<Text, std::string>, const Event*>> workload_warnings_;
};

// What a rule is given.
struct Inquiry {
  const Run& run;
  const Snapshot& snapshot;
  Surroundings& surroundings;
  // Null when only the cause and the reason are wanted, and a rule can stop there.
  const LogReadings* logs = nullptr;
  Lookups* lookups = nullptr;  // Null when `logs` is.
  ActivityLimits limits;
  std::vector<LogWish> wishes;
  std::optional<Lifecycle> lifecycle;  // Set by a rule that has learned more than the inventory knows.

  bool is_brief() const { return logs == nullptr; }
  // Null if it has not been read; it is then wished for.
  const LogReading* Read(const LogWish& wish);
  // Its Warnings and, once they have been looked up, its Normal events. Newest first.
  std::vector<const Event*> AllEventsOf(const Object& subject) const;
  // Adds `note`, about `kind` being unread, to the errors. Not if that kind is forbidden, which the answer says
  // already.
  void NoteUnread(Kind kind, std::string_view note, Verdict& verdict) const;
};

}  // namespace runlens
