#include "telemetry/saved_series.h"

#include <utility>

#include "base/json/json.h"
#include "base/json/json_splitter.h"
#include "base/json/json_writer.h"
#include "base/text/safe_text.h"
#include "telemetry/gpu_metrics.h"

namespace runlens {
namespace {

constexpr std::int64_t kGpuSeriesVersion = 1;

constexpr std::pair<std::string_view, Text GpuDevice::*> kSavedDeviceFields[] = {
    {"namespace", &GpuDevice::ns}, {"pod", &GpuDevice::pod},     {"card", &GpuDevice::card},
    {"slice", &GpuDevice::slice},  {"index", &GpuDevice::index}, {"model", &GpuDevice::model},
    {"host", &GpuDevice::host},
};

std::string FormatDevice(const GpuDevice& device) {
  JsonWriter json;
  json.BeginObject();
  for (const auto& [name, field] : kSavedDeviceFields) json.Field(name, (device.*field).view());
  for (std::size_t i = 0; i < kGpuMeasures; ++i) {
    if (device.series[i].empty()) continue;
    json.Key(kGpuMeasureNames[i]).BeginArray();
    for (const GpuPoint& point : device.series[i])
      json.Raw(fmt::format("[{},{},{}]", point.unix_end, point.seconds, point.value));
    json.EndArray();
  }
  return json.EndObject().Take();
}

Result<GpuDevice> ParseDevice(const Json& saved) {
  GpuDevice device;
  for (const auto& [name, field] : kSavedDeviceFields) device.*field = saved[name].string();
  for (std::size_t i = 0; i < kGpuMeasures; ++i) {
    for (const Json& point : saved[kGpuMeasureNames[i]].items()) {
      const Json::Array& parts = point.items();
      if (parts.size() != 3 || !parts[2].is_number() || parts[1].integer() < 1 ||
          parts[1].integer() > parts[0].integer() || parts[0].integer() > UINT32_MAX)
        return Fail(Code::kInvalid, "a point of {} is not [end, seconds, value]", kGpuMeasureNames[i]);
      const std::optional<float> value = PlausibleValue(static_cast<GpuMeasure>(i), parts[2].number());
      if (!value) continue;
      device.series[i].push_back(
          {static_cast<std::uint32_t>(parts[0].integer()), static_cast<std::uint32_t>(parts[1].integer()), *value});
    }
  }
  return device;
}

}  // namespace

std::string FormatGpuSeries(const GpuReading& reading) {
  JsonWriter json;
  json.BeginObject().Field("version", kGpuSeriesVersion).ArrayField("errors", reading.errors);
  json.Key("devices").BeginArray();
  for (const GpuDevice& device : reading.devices) json.Raw("\n" + FormatDevice(device));
  return json.EndArray().EndObject().Take() + "\n";
}

Result<GpuReading> ParseGpuSeries(ByteStream& file) {
  GpuReading reading;
  std::int64_t version = 0;
  JsonSplitter splitter(file, "devices");
  while (version <= kGpuSeriesVersion) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    RETURN_IF_ERROR(part);
    if (!*part || (*part)->type == JsonPart::Type::kEnd) break;
    const Result<Json> value = Json::Parse((*part)->json);
    RETURN_IF_ERROR(value);
    if ((*part)->type == JsonPart::Type::kElement) {
      Result<GpuDevice> device = ParseDevice(*value);
      RETURN_IF_ERROR(device);
      reading.devices.push_back(*std::move(device));
    } else if ((*part)->key == "version") {
      version = value->integer();
    } else if ((*part)->key == "errors") {
      for (const Json& error : value->items()) reading.errors.push_back(Printable(error.string()));
    }
  }
  if (version > kGpuSeriesVersion) return Fail(Code::kInvalid, "it has version {}; use a newer runlens", version);
  if (version < 1 || !splitter.saw_array()) return Fail(Code::kInvalid, "it is not a file of GPU series");
  return reading;
}

}  // namespace runlens
