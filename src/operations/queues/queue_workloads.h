#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <span>
#include "cluster/kueue_order.h"
#include "operations/runs/expected_start.h"
#include "operations/runs/run_row.h"

namespace runlens {

// A Workload in a queue's list. It owns all that it needs.
struct WorkloadRow {
  std::string_view state;  // "running", "reserved" or "pending".
  Text ns;
  Text name;
  Text local_queue;
  std::int32_t priority = 0;
  std::optional<Amount> gpus;  // Not known for one that only Kueue has named.
  Time admitted_at;
  Time waiting_since;
  std::optional<std::size_t> position;  // In the ClusterQueue, from 1.
  RunPtr run;
  Cause cause = Cause::kNone;
  std::string summary;
  std::optional<ShownStart> start;
};

// Lists the Workloads of one queue: at most `limit` of each state, or all for 0. Must not outlive its snapshot.
class WorkloadLister {
 public:
  WorkloadLister(Cluster& cluster, const Snapshot& snapshot, QueueName queue, std::size_t limit);

  // Oldest admission first.
  void AddRunning();
  // Those that hold quota and wait for admission checks.
  void AddReserved();
  // In Kueue's order if it gave one, and else in the estimated one. Then those that wait outside the order.
  void AddPending(const std::vector<KueuePlace>* kueue_order);
  // For the first of those that wait.
  void ExpectTheirStarts(const Clues& clues);

  bool is_cut_short() const { return is_cut_short_; }
  std::vector<WorkloadRow> Take() { return std::move(rows_); }

 private:
  // Of those that the caller may see.
  bool IsInQueue(const Workload& workload) const;
  // Whether one more fits after the rows from `first` on. Notes it if not.
  bool HasRoom(std::size_t first);
  WorkloadRow& Add(std::string_view state, const Workload& workload);
  std::vector<QueueEntry> AllPending();

  const Snapshot* snapshot_;
  Snapshot whole_;  // For places in line.
  QueueName queue_;
  std::size_t limit_;
  RowMaker maker_;
  QueueOrder order_;
  std::unordered_map<const Run*, std::size_t> first_row_of_run_;
  std::vector<WorkloadRow> rows_;
  bool is_cut_short_ = false;
};

void WriteWorkload(JsonWriter& json, const WorkloadRow& row);

}  // namespace runlens
