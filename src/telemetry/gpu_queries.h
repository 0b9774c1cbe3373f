#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/gpu_series.h"
#include "model/pod.h"

// PromQL for GPU series. Metrics are asked for by name, since Google's store takes no pattern for one.
namespace runlens {

// "cluster=east,env=prod" as matchers.
Result<std::vector<std::string>> ParseSeriesSelector(std::string_view selector);

// Sets of matchers, of which the series of `pods` fit one. They stay short, so with many pods others fit too.
std::vector<std::string> HolderMatchers(std::span<const PodPtr> pods);

// One series for each device, in the measure's unit, where a point stands for the `step` before it.
std::string GpuQuery(GpuMeasure measure, Duration step, std::span<const std::string> holders,
                     std::span<const std::string> selector);

}  // namespace runlens
