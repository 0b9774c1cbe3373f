#pragma once

#include <string>
#include <vector>

#include "activity/gpus/gpu_use.h"
#include "model/phrase.h"
#include "model/run.h"

namespace runlens {

// `device` must be one of the run's.
const RunPod& HolderOf(const GpuDevice& device, const Run& run);
// "GPU 3 of rank 1 on node-7".
Phrase NameGpu(const GpuDevice& device, const Run& run);
// "97% utilization, 534Gi of memory and 4880 W", as far as it is known.
std::string DescribeGpuUse(const GpuUse& use);

}  // namespace runlens
