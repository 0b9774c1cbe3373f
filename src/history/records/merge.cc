#include "history/records/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "history/records/hindsight.h"
#include "history/records/periods.h"

namespace runlens {
namespace {

constexpr std::size_t kMostGonePods = 500;
constexpr std::size_t kMostMoments = 200;
constexpr std::size_t kMostWaits = 200;
constexpr std::size_t kMostGpuPeriods = 20;
// A crash loop looks healthy now and then, and is still one failure.
constexpr Duration kSameFailureFor = 15min;

void EndPod(PodRecord& pod, Time at) {
  if (IsSet(pod.began_at) && !IsSet(pod.ended_at)) pod.ended_at = std::max(at, pod.began_at);
}

// `pod` takes from its `earlier` self what it can no longer tell.
void Inherit(PodRecord& pod, PodRecord earlier, Time gone_at) {
  // What has ended does not change, whatever is written on it as it is evicted or deleted.
  if (earlier.is_finished && (!pod.is_finished || IsSet(earlier.ended_at))) {
    earlier.is_gone = pod.is_gone;
    if (pod.is_finished) earlier.is_current = pod.is_current;
    pod = std::move(earlier);
    return;
  }
  // A kubelet can move the time of scheduling to when it took the pod up.
  if (IsSet(earlier.began_at) && (!IsSet(pod.began_at) || earlier.began_at < pod.began_at))
    pod.began_at = earlier.began_at;
  if (IsSet(earlier.running_at)) pod.running_at = earlier.running_at;
  if (IsSet(earlier.stopped_at)) pod.stopped_at = earlier.stopped_at;
  if (pod.devices.empty()) pod.devices = std::move(earlier.devices);
  if (pod.accelerator.empty()) pod.accelerator = std::move(earlier.accelerator);
  if (pod.node.empty()) pod.node = std::move(earlier.node);
  const bool is_leaving = pod.is_gone || pod.is_finished || !pod.is_current;
  // A node whose clock is behind can date the exit before the eviction that caused it.
  if (is_leaving && (pod.fate == Fate::kNone || (earlier.fate == Fate::kPreempted && pod.is_finished)))
    pod.fate = earlier.fate;
  const bool has_own_end = pod.is_finished && IsSet(pod.ended_at);
  if (!has_own_end && (pod.is_finished || pod.is_gone) && IsSet(earlier.ended_at)) pod.ended_at = earlier.ended_at;
  if (pod.is_finished && !earlier.is_finished) EndPod(pod, gone_at);
  if (pod.may_end_later && IsSet(pod.began_at) && !earlier.is_finished) pod.ended_at = std::max(pod.ended_at, gone_at);
}

void MergePods(RunRecord& record, std::vector<PodRecord> pods, Time gone_at) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < pods.size(); ++i) places[pods[i].uid] = i;
  for (PodRecord& earlier : record.pods) {
    if (const auto place = places.find(earlier.uid); place != places.end()) {
      Inherit(pods[place->second], std::move(earlier), gone_at);
      continue;
    }
    if (!earlier.is_finished) EndPod(earlier, gone_at);
    earlier.is_gone = true;
    pods.push_back(std::move(earlier));
  }
  record.pods = std::move(pods);
}

void MergeMoments(RunRecord& record, std::vector<Moment> moments) {
  std::set<std::string> known;
  Time last_failure;
  for (const Moment& moment : record.moments) {
    known.insert(moment.id);
    if (moment.event == "failed") last_failure = std::max(last_failure, moment.at);
  }
  std::set<std::string_view> ended_unharmed;
  for (const PodRecord& pod : record.pods) {
    if (pod.is_finished && pod.fate != Fate::kPreempted) ended_unharmed.insert(pod.uid);
  }
  std::erase_if(moments, [&](const Moment& moment) { return ended_unharmed.contains(moment.evicted_pod); });
  const bool was_failed = record.head.status.lifecycle == Lifecycle::kFailed;
  for (Moment& moment : moments) {
    const bool is_same_failure = moment.event == "failed" && (was_failed || moment.at < last_failure + kSameFailureFor);
    if (!is_same_failure && known.insert(moment.id).second) record.moments.push_back(std::move(moment));
  }
}

// The objects say when a wait ended, where they can: when its last pod got a node, or it was admitted.
Time EndOfWait(const RunRecord& record, Time since, Time at_latest, Time gone_at) {
  Time end;
  for (const PodRecord& pod : record.pods) {
    if (pod.began_at >= since && pod.began_at <= at_latest) end = std::max(end, pod.began_at);
  }
  for (const Period& wait : record.waits) {
    if (wait.to >= since && wait.to <= at_latest) end = std::max(end, wait.to);
  }
  if (IsSet(end)) return end;
  const Time completed_at = record.head.completed_at;
  return std::min(IsSet(completed_at) ? completed_at : gone_at, at_latest);
}

void MergeWaits(RunRecord& record, const RunRecord& later, Time gone_at) {
  Time since = later.waiting_since;
  // A run whose pods were taken away no longer shows that it ever ran.
  for (const PodRecord& pod : record.pods) {
    if (IsSet(since) && pod.began_at >= later.waiting_since) since = std::max(since, pod.ended_at);
  }
  record.waits.insert(record.waits.end(), later.waits.begin(), later.waits.end());
  const Time earlier = record.waiting_since;
  if (IsSet(earlier) && (!IsSet(since) || since > earlier))
    record.waits.push_back({earlier, EndOfWait(record, earlier, IsSet(since) ? since : later.seen_at, gone_at)});
  record.waiting_since = IsSet(since) ? std::max(since, earlier) : since;
  record.waits = UnionOf(std::move(record.waits));
}

// Whether the run and all its pods had ended, so that `later` can only have lost some of what says how.
bool IsSettled(const RunRecord& record, const RunRecord& later) {
  const RunHead& head = record.head;
  const auto has_ended = [](const PodRecord& pod) { return pod.is_finished || pod.is_gone; };
  if (!head.status.final || !head.is_whole || record.pods.empty() || !std::ranges::all_of(record.pods, has_ended) ||
      !later.head.status.final || later.head.status.lifecycle != head.status.lifecycle ||
      (!record.has_own_uid() && later.head.completed_at > head.completed_at)) {
    return false;
  }
  std::set<std::string_view> known;
  for (const PodRecord& pod : record.pods) known.insert(pod.uid);
  return std::ranges::all_of(later.pods, [&](const PodRecord& pod) { return known.contains(pod.uid); });
}

// Its id can gain or lose an API group.
void MergeName(RunRecord& record, const RunRecord& later) {
  if (!later.has_head || !record.has_own_uid() || !later.has_own_uid()) return;
  if (record.head.is_whole && !later.head.is_whole) return;
  record.run_id = later.run_id;
  record.group = later.group;
}

// What only its pods said must outlast them. Call it before the pods are merged.
void MergeLabels(RunRecord& record, const RunRecord& later) {
  if (!later.labels || (record.labels && record.head.is_whole && !later.head.is_whole)) return;
  std::set<std::string_view> known;
  for (const PodRecord& pod : record.pods) known.insert(pod.uid);
  const bool has_only_lost_pods =
      later.pods.size() < known.size() &&
      std::ranges::all_of(later.pods, [&](const PodRecord& pod) { return known.contains(pod.uid); });
  RunLabels labels = *later.labels;
  if (record.labels && has_only_lost_pods) {
    labels.of_all_pods = record.labels->of_all_pods;
    labels.of_some_pods = record.labels->of_some_pods;
    if (labels.submitter.empty()) labels.submitter = record.labels->submitter;
    // A group of pods has those of its first pod as its own.
    if (!record.has_own_uid() && record.system == System::kKubernetes) labels.own = record.labels->own;
  }
  record.labels = std::move(labels);
}

void MergeHead(RunRecord& record, RunHead head) {
  if (record.has_head && record.head.is_whole && !head.is_whole) return;
  if (head.cluster_queue.empty() && head.local_queue == record.head.local_queue)
    head.cluster_queue = record.head.cluster_queue;
  record.head = std::move(head);
  record.has_head = true;
}

void MergeDeletion(RunRecord& record, const RunRecord& later, Time gone_at) {
  if (!later.is_deleted()) {
    record.deleted_at = record.unseen_since = {};
  } else if (!record.is_deleted()) {
    record.deleted_at = later.deleted_at;
    record.unseen_since = later.has_head ? later.unseen_since : (later.follows_gap ? gone_at : Time());
  }
}

void MergeFailure(RunRecord& record, FailureRecord later) {
  const std::optional<FailureRecord>& earlier = record.failure;
  if (earlier && OutlastsVerdict(*earlier, later)) return;
  // A deadline takes the pods away, and with them the sign of what held the run up.
  if (earlier && earlier->verdict.culprit && later.final && !later.verdict.culprit)
    later.verdict.evidence.push_back(EvidenceOfEarlierFailure(*earlier));
  record.failure = std::move(later);
}

void MergeGpuTimes(RunRecord& record, std::vector<GpuTimes> later) {
  for (GpuTimes& times : later) {
    const auto known = std::ranges::find_if(record.gpu_times, [&](const GpuTimes& other) {
      return other.pod_uid == times.pod_uid && other.idle_device == times.idle_device;
    });
    if (known == record.gpu_times.end()) {
      record.gpu_times.push_back(std::move(times));
      continue;
    }
    times.periods.insert(times.periods.end(), known->periods.begin(), known->periods.end());
    known->periods = UnionOf(std::move(times.periods));
    known->gpus = std::max(known->gpus, times.gpus);
  }
}

template <typename T>
void KeepLast(std::vector<T>& items, std::size_t most) {
  if (items.size() > most) items.erase(items.begin(), items.end() - static_cast<std::ptrdiff_t>(most));
}

}  // namespace

bool OutlastsVerdict(const FailureRecord& a, const FailureRecord& b) {
  const Cause cause = b.verdict.cause;
  if (a.verdict.cause == Cause::kUnknown && !b.log_pod.empty()) return false;
  if (cause == Cause::kUnknown && b.log_pod.empty() && a.verdict.cause != Cause::kUnknown) return true;
  if (a.final) return !a.log_pod.empty() || (b.log_pod.empty() && a.verdict.cause != Cause::kUnknown);
  return !a.log_pod.empty() && b.log_pod.empty() && (TraitsOf(cause).is_vague || cause == a.verdict.cause);
}

void MergeInto(RunRecord& record, RunRecord later) {
  // A Nomad job that is run again can fail in another way.
  if (record.failure && later.has_head && !record.has_own_uid() &&
      (!later.head.status.final || later.head.completed_at > record.failure->at)) {
    record.failure->final = false;
  }
  if (later.failure) MergeFailure(record, *std::move(later.failure));
  MergeGpuTimes(record, std::move(later.gpu_times));
  if (!later.has_head && !later.is_deleted()) return;
  // A replica that lags, or that catches up after an outage, must not bring a run back.
  if (record.is_deleted() && !later.is_deleted() && later.seen_at < record.deleted_at) return;
  if (!IsSet(record.seen_at)) {
    record.absent_since = later.absent_since;
    record.follows_gap = later.follows_gap;
  }

  const Time gone_at = std::min(std::max(later.absent_since, record.seen_at), later.seen_at);
  const bool keeps_head = record.has_head && (IsSet(later.stopped_at) || IsSettled(record, later));
  if (!IsSet(record.stopped_at) || (later.has_head && later.head.is_whole && later.seen_at > record.stopped_at))
    record.stopped_at = later.stopped_at;
  MergeName(record, later);
  MergeLabels(record, later);
  MergeMoments(record, std::move(later.moments));
  MergePods(record, std::move(later.pods), gone_at);
  if (later.has_head && !keeps_head) MergeHead(record, later.head);
  MergeWaits(record, later, gone_at);
  MergeDeletion(record, later, gone_at);
  std::set<std::string> nodes(record.nodes.begin(), record.nodes.end());
  nodes.insert(later.nodes.begin(), later.nodes.end());
  record.nodes.assign(nodes.begin(), nodes.end());
  record.seen_at = std::max(record.seen_at, later.seen_at);
}

void TrimRecord(RunRecord& record) {
  std::vector<Time> ends;
  for (const PodRecord& pod : record.pods) {
    if (pod.is_gone) ends.push_back(pod.ended_at);
  }
  // The pods of the last attempt stay, however many they are.
  const bool is_over = record.is_deleted() || record.head.status.final;
  if (ends.size() > kMostGonePods && !is_over) {
    std::ranges::sort(ends, std::greater());
    std::erase_if(record.pods,
                  [&](const PodRecord& pod) { return pod.is_gone && pod.ended_at <= ends[kMostGonePods]; });
  }
  std::ranges::stable_sort(record.moments, {}, &Moment::at);
  KeepLast(record.moments, kMostMoments);
  KeepLast(record.waits, kMostWaits);
  std::erase_if(record.gpu_times, [&](const GpuTimes& times) {
    return std::ranges::count(record.pods, times.pod_uid, &PodRecord::uid) == 0;
  });
  for (GpuTimes& times : record.gpu_times) KeepLast(times.periods, kMostGpuPeriods);
}

}  // namespace runlens
