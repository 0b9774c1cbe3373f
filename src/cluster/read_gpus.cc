#include "cluster/read_gpus.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "activity/gpus/standstill.h"
#include "base/text/wording.h"
#include "cluster/cluster.h"
#include "inventory/accelerators.h"
#include "telemetry/device_table.h"
#include "telemetry/gpu_store.h"

namespace runlens {
namespace {

constexpr Duration kLongestLookBack = std::chrono::days(7);
constexpr std::int64_t kPointsOfLookBack = 200;
constexpr Amount kMostGpusByTheMinute = 256;

GpuQuestion RecentQuestion(GpuDetail detail, Amount gpus) {
  using enum GpuMeasure;
  GpuQuestion question{.step = detail == GpuDetail::kWhole && gpus <= kMostGpusByTheMinute ? 1min : 5min};
  question.span(kPeak) = detail == GpuDetail::kWhole ? 2h : 1h;
  if (detail == GpuDetail::kIdleness) return question;
  for (const GpuMeasure measure : {kUtilization, kXid, kHealth}) question.span(measure) = question.span(kPeak);
  for (const GpuMeasure measure : {kPower, kClock, kTemperature}) question.span(measure) = 10min;
  for (const GpuMeasure measure : {kMemory, kThrottle}) question.span(measure) = 5min;
  if (detail == GpuDetail::kWhole) question.span(kPower) = question.span(kClock) = question.span(kMemory) = 2h;
  return question;
}

// Coarse, and ending where `recent` begins.
GpuQuestion EarlierQuestion(const GpuQuestion& recent, std::vector<PodPtr> pods, GpuDetail detail,
                            Duration idle_after) {
  using enum GpuMeasure;
  GpuQuestion question{
      .pods = std::move(pods), .now = recent.now - std::ranges::max(recent.spans), .stop = recent.stop};
  Duration span{};
  for (const PodPtr& pod : question.pods) span = std::max(span, question.now - TenancyStart(*pod));
  span = std::min(span, std::max(kLongestLookBack, idle_after));
  question.step = std::max<Duration>(recent.step, std::chrono::ceil<std::chrono::minutes>(span / kPointsOfLookBack));
  question.span(kPeak) = span;
  if (detail != GpuDetail::kIdleness) question.span(kXid) = span;
  if (detail == GpuDetail::kWhole) question.span(kUtilization) = question.span(kPower) = span;
  return question;
}

// The devices that have been read, by pod.
class GpuHarvest {
 public:
  GpuHarvest(const GpuStore& store, GpusOfRuns& result) : store_(&store), result_(&result) {}

  // What it brings must be older than what has been read of the same pods.
  void Read(const GpuQuestion& question) {
    if (question.pods.empty()) return;
    GpuReading reading = store_->Read(question);
    for (std::string& error : reading.errors) {
      if (std::ranges::count(result_->errors, error) == 0) result_->errors.push_back(std::move(error));
    }
    result_->no_source = std::move(reading.no_source);
    for (GpuDevice& device : reading.devices) Add(std::move(device));
  }

  std::vector<GpuDevice>& Of(const Pod& pod) { return by_pod_[{pod.ns, pod.name}]; }

 private:
  void Add(GpuDevice device) {
    std::vector<GpuDevice>& devices = by_pod_[{device.ns, device.pod}];
    const auto known = std::ranges::find_if(
        devices, [&](const GpuDevice& other) { return !ComesBefore(other, device) && !ComesBefore(device, other); });
    if (known == devices.end()) return devices.push_back(std::move(device));
    for (std::size_t i = 0; i < kGpuMeasures; ++i)
      known->series[i].insert(known->series[i].begin(), device.series[i].begin(), device.series[i].end());
  }

  const GpuStore* store_;
  GpusOfRuns* result_;
  std::map<std::pair<Text, Text>, std::vector<GpuDevice>> by_pod_;
};

void ReadOverTime(const GpuQuestion& recent, GpuDetail detail, Duration idle_after, GpuHarvest& harvest) {
  // A point that reaches back past a pod's start is dropped, so young pods need shorter ones.
  GpuQuestion of_old = recent;
  GpuQuestion of_young{.now = recent.now, .step = recent.step / 5, .stop = recent.stop};
  for (std::size_t i = 0; i < kGpuMeasures; ++i) of_young.spans[i] = std::min(recent.spans[i], recent.step);
  const auto is_young = [&](const PodPtr& pod) { return recent.now - TenancyStart(*pod) < recent.step; };
  std::ranges::copy_if(recent.pods, std::back_inserter(of_young.pods), is_young);
  std::erase_if(of_old.pods, is_young);
  harvest.Read(of_old);
  harvest.Read(of_young);

  std::erase_if(of_old.pods, [&](const PodPtr& pod) {
    const bool has_past = recent.now - TenancyStart(*pod) > std::ranges::max(recent.spans) + recent.step;
    return !has_past || !NeedsEarlierSeries(harvest.Of(*pod), recent.now);
  });
  harvest.Read(EarlierQuestion(recent, std::move(of_old.pods), detail, idle_after));
}

}  // namespace

std::vector<PodPtr> PodsWithGpus(const Run& run) {
  std::vector<PodPtr> pods;
  for (const RunPod& member : run.pods) {
    const Pod& pod = *member.pod;
    if (run.gpus_held > 0 && pod.system == System::kKubernetes && pod.holds_resources() && MayHoldGpus(pod))
      pods.push_back(member.pod);
  }
  return pods;
}

GpusOfRuns ReadGpus(const Cluster& cluster, std::span<const RunPtr> runs, GpuDetail detail,
                    const std::stop_token& stop) {
  GpusOfRuns result{.devices = std::vector<std::vector<GpuDevice>>(runs.size()), .at = cluster.Now()};
  if (cluster.gpu_metrics() == nullptr) return result;
  Amount gpus = 0;
  for (const RunPtr& run : runs) gpus = SaturatingAdd(gpus, run->gpus_held);
  GpuQuestion question = RecentQuestion(detail, gpus);
  question.now = result.at;
  question.stop = stop;
  std::map<const Pod*, int> uses;  // Runs of OpenRL share pods.
  for (const RunPtr& run : runs) {
    for (const PodPtr& pod : PodsWithGpus(*run)) {
      if (++uses[pod.get()] == 1) question.pods.push_back(pod);
    }
  }
  GpuHarvest harvest(*cluster.gpu_metrics(), result);
  if (cluster.gpu_metrics()->HeedsSpans()) {
    ReadOverTime(question, detail, cluster.activity_limits().idle_after, harvest);
  } else {
    harvest.Read(question);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const PodPtr& pod : PodsWithGpus(*runs[i])) {
      std::vector<GpuDevice>& own = harvest.Of(*pod);
      const bool is_last_use = --uses[pod.get()] == 0;
      for (GpuDevice& device : own) result.devices[i].push_back(is_last_use ? std::move(device) : GpuDevice(device));
    }
  }
  return result;
}

GpuReading ReadGpusOfRun(const Cluster& cluster, const RunPtr& run, const std::stop_token& stop) {
  GpusOfRuns read = ReadGpus(cluster, {&run, 1}, GpuDetail::kWhole, stop);
  GpuReading reading{std::move(read.devices.front()), std::move(read.errors), std::move(read.no_source)};
  if (reading.devices.empty() || !reading.errors.empty()) return reading;
  std::set<Text> told;
  for (const GpuDevice& device : reading.devices) told.insert(device.pod);
  std::vector<std::string> untold;
  for (const PodPtr& pod : PodsWithGpus(*run)) {
    if (!told.contains(pod->name) && read.at - TenancyStart(*pod) > kGpuFreshness) untold.push_back(pod->name.str());
  }
  if (!untold.empty())
    reading.errors.push_back("its GPU use leaves out " + ListInWords(untold) + ", for lack of series");
  return reading;
}

}  // namespace runlens
