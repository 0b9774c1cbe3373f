#include "diagnose/failed/node_blame.h"

#include <algorithm>
#include <string_view>

#include "base/text/strings.h"
#include "inventory/accelerators.h"

namespace runlens {
namespace {

// SIGILL, SIGBUS and SIGSEGV, which bad memory causes too; and a SIGKILL that nobody is known to have sent.
constexpr std::int32_t kSuspectExits[] = {132, 135, 139, kKilledExit};

// In a runtime's refusal or a log's telling line.
constexpr std::string_view kMachineTroubles[] = {"input/output error", "failed to create pod sandbox"};
// The same, but only for a pod that was given a GPU.
constexpr std::string_view kGpuTroubles[] = {"nvidia-container-cli",       "Failed to initialize NVML",
                                             "No CUDA GPUs are available", "no CUDA-capable device",
                                             "Found no NVIDIA driver",     "CUDA unknown error",
                                             "CUDA error: unknown error",  "busy or unavailable",
                                             "unspecified launch failure", "CUDA driver initialization failed"};

bool TellsOfNodeTrouble(std::string_view text, const Pod& pod) {
  const auto is_in_it = [&](std::string_view words) { return ContainsIgnoringCase(text, words); };
  if (is_in_it("unsatisfied condition")) return false;  // The image asks for another driver.
  return std::ranges::any_of(kMachineTroubles, is_in_it) ||
         (MayHoldGpus(pod) && std::ranges::any_of(kGpuTroubles, is_in_it));
}

bool HasMemoryLimit(const PodFault& fault) {
  const Container* container = fault.pod().spec->FindContainer(fault.container->name);
  return container != nullptr && container->limits.Get("memory") > 0;
}

}  // namespace

bool CanBeNodesFault(const Run& run, const PodFault& fault) {
  const Pod& pod = fault.pod();
  // A launcher only passes on what its workers print.
  const auto has_gpus = [](const RunPod& member) { return MayHoldGpus(*member.pod); };
  const LogFinding* finding = fault.is_guess ? fault.finding() : nullptr;
  if (finding != nullptr && !finding->is_only_last_line) {
    if (finding->blames_node) return MayHoldGpus(pod) || std::ranges::none_of(run.pods, has_gpus);
    if (TellsOfNodeTrouble(finding->line, pod)) return true;
  }
  switch (fault.cause) {
    case Cause::kGpuHardwareError:
    case Cause::kNodeLost:
    case Cause::kNodePressure:
    case Cause::kNodeRejected:
    case Cause::kUnknown:
      return true;
    case Cause::kMemoryLimit:  // Without a limit, it was the node that ran out.
      return fault.exit != nullptr && fault.exit->reason == "OOMKilled" && !HasMemoryLimit(fault);
    case Cause::kStartFailed: {
      const ContainerState* exit = fault.container == nullptr ? nullptr : LastExit(*fault.container);
      return exit != nullptr && TellsOfNodeTrouble(exit->message, pod);
    }
    case Cause::kApplicationError:
    case Cause::kCrashLoop:
    case Cause::kInitCrashLoop:
      return fault.blame_order == PodFault::BlameOrder::kUnexplained && fault.exit != nullptr &&
             std::ranges::count(kSuspectExits, fault.exit->exit_code) > 0;
    default:
      return false;
  }
}

}  // namespace runlens
