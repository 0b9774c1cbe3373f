#include "operations/top/gpu_fields.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "activity/gpus/stragglers.h"
#include "diagnose/gpus/gpu_words.h"
#include "operations/reply.h"

namespace runlens {
namespace {

void WriteRounded(JsonWriter& json, GpuMeasure measure, std::optional<double> value) {
  if (!value) {
    json.Null();
  } else if (measure == GpuMeasure::kUtilization) {
    json.Value(std::round(*value * 1000) / 1000);
  } else {
    json.Value(std::llround(*value));
  }
}

void WriteMeasure(JsonWriter& json, GpuMeasure measure, std::optional<double> value) {
  WriteRounded(json.Key(kGpuMeasureNames[static_cast<std::size_t>(measure)]), measure, value);
}

void WriteUseFields(JsonWriter& json, const GpuUse& use) {
  WriteMeasure(json, GpuMeasure::kUtilization, use.utilization);
  WriteMeasure(json, GpuMeasure::kMemory, use.memory_bytes);
  WriteMeasure(json, GpuMeasure::kPower, use.power_watts);
  WriteUnixTime(json, "idle_since", use.idle_since);
}

void WriteHolderFields(JsonWriter& json, const RunPod& member) {
  json.Field("pod", member.pod->name).Field("rank", member.rank).Field("node", member.pod->node);
}

}  // namespace

void WriteGpuUse(JsonWriter& json, const std::optional<GpuUse>& use) {
  json.Key("gpu_use");
  if (use) {
    WriteUseFields(json.BeginObject(), *use);
    json.Field("devices", use->devices).EndObject();
  } else {
    json.Null();
  }
}

void WriteTrace(JsonWriter& json, GpuDevices devices, GpuMeasure measure, const TraceTimes& times) {
  json.Key(kGpuMeasureNames[static_cast<std::size_t>(measure)]).BeginArray();
  for (const std::optional<double> value : TraceOf(devices, measure, times.now, times.step, times.points))
    WriteRounded(json, measure, value);
  json.EndArray();
}

void WriteDevicesAndRanks(JsonWriter& json, const Run& run, GpuDevices devices, const TraceTimes& times) {
  const std::vector<SlowGpu> slow = FindSlowGpus(devices, times.now);
  const std::vector<GpuEvent> events = FindGpuEvents(devices);
  json.Key("devices").BeginArray();
  for (const GpuDevice& device : devices) {
    WriteHolderFields(json.BeginObject(), HolderOf(device, run));
    json.FieldOrNull("index", device.index).FieldOrNull("slice", device.slice).FieldOrNull("uuid", device.card);
    WriteUseFields(json.FieldOrNull("model", device.model), MeasureGpuUse({&device, 1}, times.now).value_or(GpuUse()));
    for (const GpuMeasure measure : {GpuMeasure::kClock, GpuMeasure::kTemperature})
      WriteMeasure(json, measure, RecentMean(device[measure], times.now));
    const auto event = std::ranges::find(events.rbegin(), events.rend(), &device, &GpuEvent::device);
    json.Field("xid", event == events.rend() || event->xid == 0 ? std::nullopt : std::optional(event->xid));
    json.Field("throttled", std::ranges::count(slow, &device, &SlowGpu::device) > 0);
    WriteTrace(json.Key("series").BeginObject(), {&device, 1}, GpuMeasure::kUtilization, times);
    json.EndObject().EndObject();
  }
  json.EndArray().Key("ranks").BeginArray();
  for (GpuDevices rest = devices; !rest.empty();) {
    const auto next = std::ranges::find_if(rest, [&](const GpuDevice& device) { return device.pod != rest[0].pod; });
    WriteHolderFields(json.BeginObject(), HolderOf(rest[0], run));
    json.Key("series").BeginObject();
    for (const GpuMeasure measure : {GpuMeasure::kUtilization, GpuMeasure::kPower, GpuMeasure::kMemory})
      WriteTrace(json, {rest.begin(), next}, measure, times);
    json.EndObject().EndObject();
    rest = {next, rest.end()};
  }
  json.EndArray();
}

}  // namespace runlens
