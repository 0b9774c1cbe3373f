#include "history/records/spans.h"

#include <algorithm>

namespace runlens {
namespace {

// How long the pods of a gang can take to be stopped after one of them has failed.
constexpr Duration kGangTeardown = 2min;

bool WasEvictedFromQueue(const PodRecord& pod, const RunRecord& record) {
  return std::ranges::any_of(record.moments, [&](const Moment& moment) {
    return moment.is_queue_eviction && moment.at >= pod.began_at && (!IsSet(pod.ended_at) || moment.at <= pod.ended_at);
  });
}

// `failures` are the ends of the run's failed pods, in order.
Fate FateInRun(const PodRecord& pod, const RunRecord& record, const std::vector<Time>& failures) {
  if (pod.fate == Fate::kSucceeded || pod.fate == Fate::kPreempted) return pod.fate;
  if (WasEvictedFromQueue(pod, record)) return Fate::kPreempted;
  const RunStatus& status = record.head.status;
  if (status.lifecycle == Lifecycle::kFailed && status.final) return Fate::kFailed;
  const auto failure = std::ranges::lower_bound(failures, std::max(pod.began_at + 1s, pod.ended_at - kGangTeardown));
  return failure != failures.end() && *failure <= pod.ended_at ? Fate::kFailed : pod.fate;
}

void AddGpuTimes(const RunRecord& record, const PodRecord& pod, const UsageSpan& common,
                 std::vector<UsageSpan>& spans) {
  const Amount held = pod.gpus + std::ssize(pod.devices);
  // Time that several pods have on one device is divided among them, as their GPU-hours are.
  std::string sharing = record.is_of_openrl() ? pod.uid : "";
  if (!pod.devices.empty()) sharing = pod.devices.front();
  for (const GpuTimes& times : record.gpu_times) {
    if (times.pod_uid != pod.uid) continue;
    const std::string what = times.idle_device.empty() ? "measured" : "idle " + times.idle_device;
    for (const Period& period : times.periods) {
      UsageSpan& span = spans.emplace_back(common);
      span.id = fmt::format("{} {} {}", pod.uid, what, ToUnixSeconds(period.from));
      span.accelerator = pod.accelerator;
      span.gpus = std::min(times.gpus, held);
      if (!sharing.empty()) span.shared = sharing + " " + what;
      span.period = {std::max(period.from, pod.began_at),
                     IsSet(pod.ended_at) ? std::min(period.to, pod.ended_at) : period.to};
      span.fate = times.idle_device.empty() ? Fate::kMeasured : Fate::kIdle;
    }
  }
}

}  // namespace

std::vector<UsageSpan> SpansOf(const RunRecord& record) {
  UsageSpan common{.uid = record.uid,
                   .run_id = record.run_id,
                   .system = record.system,
                   .ns = record.ns,
                   .local_queue = record.head.local_queue,
                   .cluster_queue = record.head.cluster_queue};
  std::vector<Time> failures;
  for (const PodRecord& pod : record.pods) {
    if (pod.fate == Fate::kFailed && IsSet(pod.ended_at)) failures.push_back(pod.ended_at);
    if (common.accelerator.empty()) common.accelerator = pod.accelerator;
  }
  std::ranges::sort(failures);

  std::vector<UsageSpan> spans;
  const auto add = [&](std::string id, Period period) -> UsageSpan& {
    UsageSpan& span = spans.emplace_back(common);
    span.id = std::move(id);
    span.period = period;
    return span;
  };
  std::vector<Period> waits = record.waits;
  Time open_since = record.waiting_since;
  for (; IsSet(open_since) && !waits.empty() && waits.back().to >= open_since; waits.pop_back())
    open_since = std::min(open_since, waits.back().from);
  if (IsSet(open_since)) waits.push_back({open_since, {}});
  for (const Period& wait : waits) add(fmt::format("wait {}", ToUnixSeconds(wait.from)), wait);

  for (const PodRecord& pod : record.pods) {
    const bool has_unknown_end = pod.is_finished && !IsSet(pod.ended_at);
    if (!IsSet(pod.began_at) || has_unknown_end || (pod.gpus <= 0 && pod.devices.empty())) continue;
    const Fate fate = FateInRun(pod, record, failures);
    const auto hold = [&](std::string id, Amount gpus, const std::string& shared) {
      UsageSpan& span = add(std::move(id), {pod.began_at, pod.ended_at});
      span.accelerator = pod.accelerator;
      span.gpus = gpus;
      span.shared = shared;
      span.fate = fate;
    };
    if (pod.gpus > 0) hold(pod.uid, pod.gpus, record.is_of_openrl() ? pod.uid : "");
    for (const std::string& device : pod.devices) hold(pod.uid + " " + device, 1, device);
    AddGpuTimes(record, pod, common, spans);
  }
  for (UsageSpan& span : spans) span.period.from = std::max(span.period.from, record.counted_from);
  std::erase_if(spans,
                [](const UsageSpan& span) { return IsSet(span.period.to) && span.period.to <= span.period.from; });
  return spans;
}

}  // namespace runlens
