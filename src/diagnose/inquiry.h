#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "diagnose/logs_wanted.h"
#include "diagnose/waiting/node_survey.h"
#include "model/verdict.h"
#include "nodes/fit.h"
#include "queues/queue_order.h"
#include "queues/quota_tree.h"

namespace runlens {

// What the runs of one snapshot share, each worked out at its first use.
class Surroundings {
 public:
  explicit Surroundings(const Snapshot& snapshot) : snapshot_(&snapshot), order_(snapshot) {}

  QueueOrder& order() { return order_; }
  QuotaTree& quota() { return quota_ ? *quota_ : quota_.emplace(*snapshot_); }
  // Lives until the next call. The runs of a sweep ask for the same, so the last few are kept.
  const NodeSurvey& SurveyFor(const PodSpecPtr& spec);

 private:
  const Snapshot* snapshot_;
  QueueOrder order_;
  std::optional<QuotaTree> quota_;
  std::deque<std::pair<PodSpecPtr, NodeSurvey>> surveys_;
};

// What a rule is given.
struct Inquiry {
  const Run& run;
  const Snapshot& snapshot;
  Surroundings& surroundings;
  // Null when only the cause and the reason are wanted, and a rule can stop there.
  const LogReadings* logs = nullptr;
  std::vector<LogWish> wishes;

  bool is_brief() const { return logs == nullptr; }
  // Null if it has not been read; it is then wished for.
  const LogReading* Read(const LogWish& wish);
};

}  // namespace runlens
