#include "operations/queues/queue_workloads.h"

#include <algorithm>
#include <unordered_set>

#include "inventory/waiting_since.h"
#include "operations/reply.h"
#include "queues/gpu_sums.h"
#include "queues/queue_report.h"

namespace runlens {
namespace {

std::optional<std::size_t> CountedFromOne(std::optional<std::size_t> index) {
  return index ? std::optional(*index + 1) : std::nullopt;
}

// A place in line counts others' Workloads, as their ClusterQueue does.
std::optional<std::size_t> PlaceFor(const Visibility& visibility, std::optional<std::size_t> place) {
  return visibility.SeesClusterQueues() ? place : std::nullopt;
}

}  // namespace

WorkloadLister::WorkloadLister(Cluster& cluster, const Snapshot& snapshot, QueueName queue, std::size_t limit)
    : snapshot_(&snapshot),
      whole_(snapshot.Whole()),
      queue_(std::move(queue)),
      limit_(limit),
      maker_(cluster, snapshot),
      order_(whole_) {}

bool WorkloadLister::IsInQueue(const Workload& workload) const {
  if (!snapshot_->visibility().Sees(workload)) return false;
  return !queue_.is_local() || (workload.ns == queue_.ns && workload.local_queue == queue_.local_queue);
}

bool WorkloadLister::HasRoom(std::size_t first) {
  const bool has_room = limit_ == 0 || rows_.size() - first < limit_;
  is_cut_short_ |= !has_room;
  return has_room;
}

WorkloadRow& WorkloadLister::Add(std::string_view state, const Workload& workload) {
  WorkloadRow row{state, workload.ns, workload.name, workload.local_queue, workload.priority, GpusOfWorkload(workload)};
  if (!workload.is_admitted()) row.waiting_since = WaitingSince(workload);
  row.run = snapshot_->RunOf(workload);
  if (row.run != nullptr) {
    // A Deployment has a Workload for each of its pods.
    const auto [first, is_new] = first_row_of_run_.try_emplace(row.run.get(), rows_.size());
    if (is_new) {
      RunRow made = maker_.Make(row.run);
      row.cause = made.cause;
      row.summary = std::move(made.summary);
    } else {
      row.cause = rows_[first->second].cause;
      row.summary = rows_[first->second].summary;
    }
  }
  return rows_.emplace_back(std::move(row));
}

void WorkloadLister::AddRunning() {
  const std::size_t first = rows_.size();
  for (const QueueEntry& entry : queue_.is_local() ? snapshot_->AdmittedByLocalQueue(queue_.ns, queue_.local_queue)
                                                   : snapshot_->AdmittedByClusterQueue(queue_.cluster_queue)) {
    if (!snapshot_->visibility().Sees(*entry.workload)) continue;
    if (!HasRoom(first)) return;
    Add("running", *entry.workload).admitted_at = entry.since;
  }
}

void WorkloadLister::AddReserved() {
  const std::size_t first = rows_.size();
  for (const QueueEntry& entry : snapshot_->QuotaHolders(queue_.cluster_queue)) {
    if (entry.workload->is_admitted() || !IsInQueue(*entry.workload)) continue;
    if (!HasRoom(first)) return;
    Add("reserved", *entry.workload);
  }
}

std::vector<QueueEntry> WorkloadLister::AllPending() {
  std::vector<QueueEntry> all;
  for (const LocalQueue* local : order_.LocalQueuesOf(queue_.cluster_queue)) {
    if (queue_.is_local() && (local->ns != queue_.ns || local->name != queue_.local_queue)) continue;
    if (!snapshot_->visibility().Sees(*local)) continue;
    std::ranges::copy(snapshot_->PendingIn(local->ns, local->name), std::back_inserter(all));
  }
  std::ranges::sort(all, std::less());
  return all;
}

void WorkloadLister::AddPending(const std::vector<KueuePlace>* kueue_order) {
  const std::size_t first = rows_.size();
  const Visibility& visibility = snapshot_->visibility();
  std::unordered_set<const Workload*> listed;
  if (kueue_order == nullptr) {
    for (const QueueEntry& entry : order_.Pending(queue_.cluster_queue)) {
      if (!IsInQueue(*entry.workload)) continue;
      if (!HasRoom(first)) return;
      Add("pending", *entry.workload).position =
          PlaceFor(visibility, CountedFromOne(order_.PositionOf(*entry.workload)));
      listed.insert(entry.workload);
    }
  } else {
    for (const KueuePlace& place : *kueue_order) {
      const auto* workload = snapshot_->Find<Workload>(place.ns, place.name);
      // It can have been admitted since Kueue answered.
      const bool has_left = workload != nullptr && !workload->is_pending();
      if (has_left || !visibility.SeesRuns(System::kKubernetes, place.ns)) continue;
      if (!HasRoom(first)) return;
      if (workload == nullptr) {
        rows_.push_back({"pending", place.ns, place.name, place.local_queue, place.priority});
        rows_.back().waiting_since = place.created_at;
      } else {
        Add("pending", *workload);
        listed.insert(workload);
      }
      rows_.back().position = PlaceFor(visibility, place.position);
    }
  }
  for (const QueueEntry& entry : AllPending()) {
    if (listed.contains(entry.workload)) continue;
    if (!HasRoom(first)) return;
    Add("pending", *entry.workload);
  }
}

void WorkloadLister::ExpectTheirStarts(const Clues& clues) {
  std::vector<WorkloadRow*> rows;
  std::vector<const Workload*> wanted;
  for (WorkloadRow& row : rows_) {
    if (row.state != "pending" || wanted.size() == kMostStartsAtOnce) continue;
    if (const auto* workload = snapshot_->Find<Workload>(row.ns, row.name)) {
      rows.push_back(&row);
      wanted.push_back(workload);
    }
  }
  const auto starts = ExpectStarts(queue_.cluster_queue, whole_, clues, wanted);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i]->start = ShowStart(starts[i], *snapshot_);
}

void WriteWorkload(JsonWriter& json, const WorkloadRow& row) {
  json.BeginObject().Field("state", row.state).Field("position", row.position).Field("namespace", row.ns);
  json.Field("name", row.name).Field("local_queue", row.local_queue).Field("priority", row.priority);
  json.Field("gpus", row.gpus);
  WriteUnixTime(json, "admitted_at", row.admitted_at);
  WriteUnixTime(json, "waiting_since", row.waiting_since);
  json.FieldOrNull("run_id", row.run == nullptr ? std::string_view() : row.run->id);
  json.FieldOrNull("lifecycle", row.run == nullptr ? std::string_view() : LifecycleName(row.run->lifecycle));
  json.FieldOrNull("submitter", row.run == nullptr ? Text() : row.run->submitter);
  WriteExpectedStart(json, row.start);
  json.FieldOrNull("cause", CauseCode(row.cause)).FieldOrNull("summary", row.summary).EndObject();
}

}  // namespace runlens
