#include "telemetry/gpu_window.h"

#include <gtest/gtest.h>

#include "activity/gpus/gpu_use.h"

namespace runlens {
namespace {

const Time kStart = FromUnixSeconds(1'700'000'000);

Pod PodSince(Time start) {
  Pod pod;
  pod.ns = "a";
  pod.name = "p";
  pod.started_at = start;
  return pod;
}

std::vector<GpuDevice> Scraped(const std::string& text, Time at) { return ParseGpuScrape(*StreamOf(text), at).value(); }

std::string Line(std::string_view name, double value, std::string_view labels = "") {
  return fmt::format("{}{{gpu=\"0\",namespace=\"a\",pod=\"p\"{}}} {}\n", name, labels, value);
}

// Scrapes every 30 s for `length`, and returns the time of the last.
Time Feed(GpuWindow& window, Time from, Duration length, int (*percent)(int)) {
  for (int i = 0; i * 30s <= length; ++i)
    window.Add(Scraped(Line("DCGM_FI_DEV_GPU_UTIL", percent(i)), from + i * 30s), from + i * 30s);
  return from + length;
}

TEST(ParseGpuScrape, PicksTheCounterThatSuitsTheDevice) {
  constexpr std::string_view kSlice = ",GPU_I_ID=\"1\"";
  const struct {
    const char* name;
    std::string text;
    float utilization;
    float peak;
  } cases[] = {
      {"a profiling counter can stick at zero",
       Line("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 0) + Line("DCGM_FI_DEV_GPU_UTIL", 50), 0.5, 0.5},
      {"a sampled counter can miss a burst",
       Line("DCGM_FI_DEV_GPU_UTIL", 0) + Line("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 0.25), 0, 0.25},
      {"a slice has only the profiling counter",
       Line("DCGM_FI_DEV_GPU_UTIL", 100, kSlice) + Line("DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO", 0.25, kSlice), 0.25, 0.25},
      {"a blank value gives way", Line("DCGM_FI_DEV_GPU_UTIL", 0x7ffffff0) + Line("DCGM_FI_DEV_GPU_UTIL_RATIO", 1), 1,
       1},
      {"AMD's whole card is partition 0", Line("amd_gpu_gfx_activity", 75, ",gpu_partition_id=\"0\""), 0.75, 0.75},
      {"a TPU", Line("duty_cycle", 50, ",accelerator_id=\"47-0\""), 0.5, 0.5},
  };
  for (const auto& c : cases) {
    const std::vector<GpuDevice> devices = Scraped(c.text, kStart);
    ASSERT_EQ(devices.size(), 1U) << c.name;
    EXPECT_EQ(devices[0][GpuMeasure::kUtilization].at(0).value, c.utilization) << c.name;
    EXPECT_EQ(devices[0][GpuMeasure::kPeak].at(0).value, c.peak) << c.name;
  }
}

TEST(GpuWindow, StaysBoundedAndStillKnowsALongIdleness) {
  GpuWindow window;
  const Time last_work = Feed(window, kStart, 5h, [](int i) { return 90 + (i % 7); });
  const Time now = Feed(window, last_work + 30s, 48h, [](int /*i*/) { return 0; });
  const GpuDevice device = window.DevicesOf(PodSince(kStart)).at(0);
  EXPECT_EQ(device[GpuMeasure::kPeak].size(), GpuWindow::kMostPoints);
  EXPECT_EQ(IdleSince(device, now), last_work);
}

TEST(GpuWindow, KnowsNothingOfAGapOrOfAnEarlierPodOfTheSameName) {
  GpuWindow window;
  const Time resumed_at = Feed(window, kStart, 1h, [](int /*i*/) { return 0; }) + 20min;
  const Time now = Feed(window, resumed_at, 10min, [](int /*i*/) { return 0; });
  EXPECT_EQ(IdleSince(window.DevicesOf(PodSince(kStart)).at(0), now), resumed_at - 1s);
  EXPECT_EQ(IdleSince(window.DevicesOf(PodSince(now - 2min)).at(0), now), now - 2min);
  window.Add({}, now + 11min);
  EXPECT_TRUE(window.DevicesOf(PodSince(kStart)).empty());
}

}  // namespace
}  // namespace runlens
