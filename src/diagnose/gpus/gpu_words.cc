#include "diagnose/gpus/gpu_words.h"

#include <algorithm>

#include "base/text/wording.h"
#include "diagnose/words.h"

namespace runlens {

const RunPod& HolderOf(const GpuDevice& device, const Run& run) {
  return *std::ranges::find_if(run.pods, [&](const RunPod& member) { return member.pod->name == device.pod; });
}

Phrase NameGpu(const GpuDevice& device, const Run& run) {
  const RunPod& member = HolderOf(device, run);
  std::string name = device.index.empty() ? "a GPU" : "GPU " + Cite(device.index);
  if (!device.slice.empty()) name = fmt::format("slice {} of {}", Cite(device.slice), name);
  if (!IsOnlyPod(member, run)) name += " of " + NamePod(member, run);
  return Say("{} on {}", name, NameNode(member.pod->node));
}

std::string DescribeGpuUse(const GpuUse& use) {
  constexpr double kGibibyte = 1 << 30;
  std::vector<std::string> parts;
  if (use.utilization) parts.push_back(fmt::format("{:.0f}% utilization", *use.utilization * 100));
  if (use.memory_bytes) parts.push_back(fmt::format("{:.0f}Gi of memory", *use.memory_bytes / kGibibyte));
  if (use.power_watts) parts.push_back(fmt::format("{:.0f} W", *use.power_watts));
  return ListInWords(parts);
}

}  // namespace runlens
