#include "metrics/goodput.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"
#include "metrics/workload_events.h"

namespace runlens {
namespace {

constexpr std::string_view kGpuResources[] = {"nvidia.com/gpu", "amd.com/gpu"};

constexpr std::string_view kQuota = "quota_or_capacity";
constexpr std::string_view kPlacement = "placement_or_topology";
constexpr std::string_view kPreemption = "preemption_or_reclaim";
constexpr std::string_view kConfiguration = "configuration_or_request";
constexpr std::string_view kStartup = "startup_or_system";
constexpr std::string_view kOther = "other_or_unknown";

using Meaning = std::pair<std::string_view, std::string_view>;

constexpr Meaning kReasons[] = {
    {"WaitingForQuota", kQuota},
    {"ExceedsMaxQuota", kQuota},
    {"NoMatchingFlavor", kPlacement},
    {"TopologyPlacementFailed", kPlacement},
    {"WaitingForPreemptedWorkloads", kPreemption},
    {"Misconfigured", kConfiguration},
    {"ClusterQueueStopped", kConfiguration},
    {"LocalQueueStopped", kConfiguration},
    {"WaitForStart", kStartup},
    {"WaitingForPodsReady", kStartup},
    {"PodsReadyTimeout", kStartup},
    {"UnsatisfiedAdmissionChecks", kStartup},
    {"UnsatisfiedChecks", kStartup},
    {"NoReservationUnsatisfiedChecks", kStartup},
    {"AdmissionCheck", kStartup},
    {"PendingEvaluation", kOther},
    {"DRAResourcesUnresolved", kOther},
};

// For the classic reasons, which say too little. First match wins: a lack of quota is also a failure to assign flavors.
constexpr Meaning kFragments[] = {
    {"maximum capacity", kQuota},
    {"insufficient unused quota", kQuota},
    {"insufficient quota", kQuota},
    {"waiting for workloads to be preempted", kPreemption},
    {"couldn't assign flavors", kPlacement},
    {"doesn't exist", kConfiguration},
    {"is inactive", kConfiguration},
};

std::string_view MeaningOf(const Condition& condition) {
  for (const auto& [reason, meaning] : kReasons) {
    if (condition.reason == reason) return meaning;
  }
  for (const auto& [fragment, meaning] : kFragments) {
    if (ContainsIgnoringCase(condition.message, fragment)) return meaning;
  }
  return kOther;
}

const Condition* FalseCondition(const Workload& workload, std::string_view type) {
  const Condition* condition = workload.FindCondition(type);
  return condition != nullptr && condition->status == "False" ? condition : nullptr;
}

Tags ReasonTags(std::string_view reason, const Condition* blocking) {
  return Tags().Add("reason", reason).AddIfSet("scheduler_reason", blocking == nullptr ? Text() : blocking->reason);
}

// Nothing if it is fully admitted.
std::optional<Tags> BadputReasons(const Workload& workload) {
  const Condition* blocking = FalseCondition(workload, "QuotaReserved");
  if (const Condition* evicted = workload.TrueCondition("Evicted")) {
    const Condition* preempted = workload.TrueCondition("Preempted");
    if (preempted != nullptr) return ReasonTags(kPreemption, preempted);
    if (evicted->reason == "Preempted") return ReasonTags(kPreemption, evicted);
    if (blocking == nullptr) blocking = evicted;
  } else if (workload.is_admitted() && workload.TrueCondition("PodsReady") != nullptr) {
    return std::nullopt;
  }
  if (blocking == nullptr) blocking = FalseCondition(workload, "Admitted");
  if (blocking == nullptr) blocking = FalseCondition(workload, "PodsReady");
  return ReasonTags(blocking == nullptr ? kOther : MeaningOf(*blocking), blocking);
}

bool Counts(const Workload& workload) {
  const Condition* ready = workload.FindCondition("PodsReady");
  if (workload.is_finished() || !workload.active || ready == nullptr) return false;
  return workload.TrueCondition("Evicted") != nullptr || !workload.is_admitted() || ready->reason != "WaitForRecovery";
}

Amount GpusOf(const Workload& workload) {
  Amount total = 0;
  for (const PodSet& set : workload.pod_sets) {
    const auto assigned = std::ranges::find(workload.assignments, set.name, &PodSetAssignment::name);
    const auto reclaimed = std::ranges::find(workload.reclaimable, set.name, &PodSetCount::name);
    Amount pods = assigned == workload.assignments.end() ? set.count : assigned->count.value_or(set.count);
    if (reclaimed != workload.reclaimable.end()) pods -= reclaimed->count;
    for (const std::string_view resource : kGpuResources) {
      total = SaturatingAdd(total, SaturatingMultiply(std::max<Amount>(pods, 0), set.spec->requests.Get(resource)));
    }
  }
  return total;
}

// "a100" from a label such as nvidia.com/gpu.product=NVIDIA-A100-SXM4-80GB.
std::string GpuTypeIn(const Labels& node_labels) {
  for (const auto& [key, value] : node_labels) {
    if (!Contains(key, "gpu") && !Contains(key, "accelerator")) continue;
    std::string product = ToLower(value);
    std::ranges::replace(product, '_', '-');
    for (const std::string_view word : Split(product, '-')) {
      const std::size_t letters = word.find_first_of("0123456789");
      if (letters == 1 || letters == 2) return std::string(word);
    }
  }
  return "";
}

std::string GpuTypeOf(const GoodputMeter::Subject& subject) {
  std::string type = subject.flavor == nullptr ? "" : GpuTypeIn(subject.flavor->node_labels);
  for (const PodSet& set : subject.workload->pod_sets) {
    if (type.empty()) type = GpuTypeIn(set.spec->node_selector);
  }
  return type;
}

}  // namespace

Text GoodputMeter::GpuFlavorOf(const Workload& workload) {
  for (const PodSetAssignment& assignment : workload.assignments) {
    for (const std::string_view resource : kGpuResources) {
      if (const Text* flavor = assignment.flavors.Find(resource)) return *flavor;
    }
  }
  return {};
}

void GoodputMeter::Poll(std::span<const Subject> subjects, Time now, const Tags& extra, Datagrams& out) {
  const std::map<Text, State> before = std::exchange(states_, {});
  const Time since = std::exchange(polled_at_, now);
  for (const Subject& subject : subjects) {
    const Workload& workload = *subject.workload;
    if (const auto found = before.find(workload.uid); found != before.end()) {
      const State& state = found->second;
      const Condition* finished = workload.TrueCondition("Finished");
      const Time until = finished != nullptr && IsSet(finished->changed_at) ? std::min(finished->changed_at, now) : now;
      const std::chrono::duration<double, std::ratio<3600>> hours = std::max(until - since, Duration::zero());
      const double gpu_hours = hours.count() * static_cast<double>(state.gpus);
      out.AddCount(kAdmittedTime, state.badput_reasons ? 0 : gpu_hours, state.tags);
      out.AddCount(kBadputTime, state.badput_reasons ? gpu_hours : 0,
                   Tags(state.tags).Add(state.badput_reasons.value_or(Tags())));
    }
    const Amount gpus = Counts(workload) ? GpusOf(workload) : 0;
    if (gpus <= 0) continue;
    states_[workload.uid] = {
        .gpus = gpus,
        .tags = WorkloadTags(workload, subject.cluster_queue).AddIfSet("gpu_type", GpuTypeOf(subject)).Add(extra),
        .badput_reasons = BadputReasons(workload)};
  }
}

}  // namespace runlens
