#include "metrics/workload_events.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {
namespace {

// The scheduler has tried and failed, in Kueue's classic words and in its granular ones.
constexpr std::string_view kPendingReasons[] = {
    "Pending",
    "Inadmissible",
    "WaitingForQuota",
    "ExceedsMaxQuota",
    "NoMatchingFlavor",
    "Misconfigured",
    "DRAResourcesUnresolved",
    "UnrecordableResourceUsage",
    "Suspended",
    "TopologyPlacementFailed",
    "WaitingForPreemptedWorkloads",
};

bool IsTrue(const Condition& condition) { return condition.is_true(); }
bool IsRefused(const Condition& condition) {
  return condition.status == "False" && std::ranges::count(kPendingReasons, condition.reason.view()) > 0;
}

struct Transition {
  std::string_view name;
  std::string_view condition;
  bool (*fires)(const Condition&) = nullptr;
  bool is_warning = false;
};

constexpr Transition kCreated{"created"};
constexpr Transition kTransitions[] = {
    {"quota_reserved", "QuotaReserved", IsTrue},
    {"admitted", "Admitted", IsTrue},
    {"running", "PodsReady", IsTrue},
    {"evicted", "Evicted", IsTrue, true},
    {"finished", "Finished", IsTrue},
    {"pending", "QuotaReserved", IsRefused, true},
};

bool IsSameState(const Condition& a, const Condition& b) {
  return a.type == b.type && a.status == b.status && a.reason == b.reason && a.changed_at == b.changed_at;
}

void AddEviction(const Workload& workload, const Condition& evicted, DatadogEvent& event) {
  event.text += fmt::format(" Eviction reason: {}.", evicted.reason);
  event.tags.AddIfSet("kueue_eviction_reason", evicted.reason);
  const Condition* preempted = workload.TrueCondition("Preempted");
  if (preempted != nullptr) {
    event.text += fmt::format(" Preemption reason: {}.", preempted->reason);
    event.tags.AddIfSet("kueue_preemption_reason", preempted->reason);
  }
  const std::string_view preemptor = After((preempted == nullptr ? evicted : *preempted).message, "(UID: ");
  event.tags.AddIfSet("kueue_preempted_by", preemptor.substr(0, preemptor.find_first_of(",)")));
}

DatadogEvent MakeEvent(const Workload& workload, const Transition& transition, std::string_view cluster_queue,
                       std::int32_t index) {
  std::string words(transition.name);
  std::ranges::replace(words, '_', ' ');
  DatadogEvent event{.title = fmt::format("Kueue workload {}/{} {}", workload.ns, workload.name, words),
                     .text = fmt::format("Workload {}/{} {}.", workload.ns, workload.name, words),
                     .at = workload.created_at,
                     .aggregation_key = workload.uid.str(),
                     .is_warning = transition.is_warning,
                     .tags = WorkloadTags(workload, cluster_queue)};
  event.tags.Add("kueue_workload_uid", workload.uid).Add("kueue_transition", transition.name);
  event.tags.Add("kueue_workload_event_index", std::to_string(index));
  event.tags.Add("kueue_workload_priority", std::to_string(workload.priority));
  event.tags.AddIfSet("kueue_workload_priority_class", workload.priority_class);
  if (transition.condition.empty()) return event;

  const Condition& condition = *workload.FindCondition(transition.condition);
  if (IsSet(condition.changed_at)) event.at = condition.changed_at;
  if (!condition.message.empty()) event.text += fmt::format(" {}", condition.message);
  if (transition.name == "admitted" && IsSet(workload.created_at)) {
    const std::int64_t waited = ToUnixSeconds(event.at) - ToUnixSeconds(workload.created_at);
    event.text += fmt::format(" Queued wait time was {}s.", std::max<std::int64_t>(waited, 0));
  }
  if (transition.name == "evicted") AddEviction(workload, condition, event);
  if (transition.name == "finished") event.text += fmt::format(" Finished reason: {}.", condition.reason);
  if (transition.name == "pending") event.tags.Add("kueue_pending_reason", condition.reason);
  return event;
}

}  // namespace

Tags WorkloadTags(const Workload& workload, std::string_view cluster_queue) {
  Tags tags;
  tags.Add("kube_namespace", workload.ns).Add("kueue_workload", workload.name);
  tags.AddIfSet("kueue_local_queue", workload.local_queue).AddIfSet("kueue_cluster_queue", cluster_queue);
  tags.Add("job_scheduler", "kueue").Add("job_scheduler_workload", workload.name);
  return tags.AddIfSet("job_scheduler_queue", cluster_queue);
}

std::vector<DatadogEvent> WorkloadEvents::Compare(std::span<const Workload* const> workloads) {
  const bool tells = round_++ > 0;
  std::vector<DatadogEvent> events;
  for (const Workload* workload : workloads) {
    const auto [entry, is_new] = seen_.try_emplace(workload->uid);
    Seen& seen = entry->second;
    seen.round = round_;
    if (!workload->cluster_queue.empty()) seen.cluster_queue = workload->cluster_queue;
    if (tells && is_new) events.push_back(MakeEvent(*workload, kCreated, workload->cluster_queue, seen.events++));
    if (std::ranges::equal(seen.conditions, workload->conditions, IsSameState)) continue;
    if (tells) Tell(*workload, seen, events);
    seen.conditions.assign(workload->conditions.begin(), workload->conditions.end());
    for (Condition& condition : seen.conditions) condition.message = {};
  }
  std::erase_if(seen_, [this](const auto& entry) { return entry.second.round != round_; });
  return events;
}

void WorkloadEvents::Tell(const Workload& workload, Seen& seen, std::vector<DatadogEvent>& events) {
  for (const Transition& transition : kTransitions) {
    const Condition* condition = workload.FindCondition(transition.condition);
    if (condition == nullptr || !transition.fires(*condition)) continue;
    if (std::ranges::any_of(seen.conditions, [&](const Condition& old) { return IsSameState(old, *condition); }))
      continue;
    const Text& queue = transition.name == "evicted" ? seen.cluster_queue : workload.cluster_queue;
    events.push_back(MakeEvent(workload, transition, queue, seen.events++));
  }
}

}  // namespace runlens
