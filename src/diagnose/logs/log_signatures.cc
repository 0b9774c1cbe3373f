#include "diagnose/logs/log_signatures.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace runlens {
namespace {

using enum Signature::Role;
using enum Signature::Trait;
using enum Cause;
using Words = std::string_view;

constexpr Signature Root(Words pattern, Cause cause, Words predicate, Words advice = {}, unsigned traits = 0) {
  return {pattern, kRoot, cause, predicate, {}, advice, traits};
}
constexpr Signature Victim(Words pattern, Words predicate, Words symptom, Words advice = {}, unsigned traits = 0) {
  return {pattern, kVictim, kCollectiveTimeout, predicate, symptom, advice, traits};
}
constexpr Signature Wrapper(Words pattern) { return {pattern, kWrapper}; }
constexpr Signature Noise(Words pattern) { return {pattern, kNoise}; }

constexpr Words kNoGpuMemory = "ran out of GPU memory";
constexpr Words kUseLessGpuMemory = "Lower the batch size or sequence length, or shard the model over more GPUs.";
constexpr Words kUseLessMemory = "Raise the memory limit, or use fewer workers.";
constexpr Words kRetryElsewhere = "Retry on another node, and have this one checked.";
constexpr Words kLostPeer = "lost its connection to a peer";
constexpr Words kLostPeers = "lost connections";

// The first match wins.
constexpr Signature kSignatures[] = {
    // Lines that would otherwise match a row below.
    Noise("indicates that this is not a failure|non-fatal async event|closing signal SIG|forcefully exiting via"
          "|NET/IB : No device found"),
    Victim("Tried to allocate more than 1EB", "read garbage from a failed collective", "failed collectives"),

    // Memory and disk.
    Root("(CUDA|HIP|XPU) out of memory|(CUDA|HIP) error: out of memory|Cuda failure (\\d+ )?'out of memory'"
         "|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|torch\\.(cuda\\.)?OutOfMemoryError"
         "|RESOURCE_EXHAUSTED: Out of memory|No executable batch size found",
         kGpuOutOfMemory, kNoGpuMemory, kUseLessGpuMemory),
    Root("CU(BLAS|DNN)_STATUS_ALLOC_FAILED", kGpuOutOfMemory, kNoGpuMemory, kUseLessGpuMemory, kProbable),
    Root("Ran out of memory in memory space hbm", kGpuOutOfMemory, "ran out of accelerator memory", kUseLessGpuMemory),
    Root("OOM when allocating tensor with shape.*device:CPU", kMemoryLimit, "ran out of memory", kUseLessMemory,
         kProbable),
    Root("OOM when allocating tensor with shape", kGpuOutOfMemory, kNoGpuMemory, kUseLessGpuMemory),
    Root("No available memory for the cache blocks|can be stored in KV cache|than the available KV cache memory",
         kGpuOutOfMemory, "has too little GPU memory for its KV cache",
         "Lower max_model_len, raise gpu_memory_utilization, or use more GPUs."),
    Root("less than desired GPU memory utilization", kGpuOutOfMemory, "found its GPU's memory already in use",
         "Find what else uses the GPU, or lower gpu_memory_utilization."),
    Root("killed due to (the node running low on memory|memory pressure)", kMemoryLimit,
         "had a worker killed by Ray's memory monitor", kUseLessMemory),
    Root("executor with id \\d+ exited with exit code 137|ExecutorLostFailure.*(OOM|exit code 137)", kMemoryLimit,
         "lost executors that were killed for lack of memory",
         "Raise spark.executor.memoryOverhead, or use more partitions.", kProbable),
    Root("DataLoader worker \\(pid \\d+\\) is killed by signal: Killed", kMemoryLimit,
         "had a DataLoader worker killed for lack of memory", kUseLessMemory, kProbable),
    Root("DefaultCPUAllocator: (can't allocate|not enough) memory", kMemoryLimit, "ran out of memory", kUseLessMemory,
         kProbable),
    Root("No space left on device.*/dev/shm|/dev/shm.*No space left on device"
         "|killed by signal: Bus error|insufficient shared memory \\(shm\\)|unable to write to file </torch_"
         "|failed to extend /dev/shm/nccl-|Error while creating shared memory segment|unable to allocate shared memory",
         kStorageLimit, "ran out of shared memory", "Mount a larger emptyDir with medium: Memory at /dev/shm."),
    Root("No space left on device|Disk quota exceeded", kStorageLimit, "ran out of disk space",
         "Free or enlarge the volume that it writes to."),
    Root("inline_container\\.cc.*unexpected pos \\d+ vs", kStorageLimit, "ran out of disk space for a checkpoint",
         "Free or enlarge the volume that it writes to.", kProbable),
    Root("PytorchStreamWriter failed writing file", kStorageLimit, "ran out of disk space for a checkpoint",
         "Free or enlarge the volume that it writes to.", kProbable),
    Root("OutOfMemoryError: (Java heap space|GC overhead limit)", kApplicationError, "ran out of Java heap",
         "Raise -Xmx or -XX:MaxRAMPercentage: this is the heap's limit, not the container's."),
    Root("JavaScript heap out of memory", kApplicationError, "ran out of JavaScript heap",
         "Raise --max-old-space-size: this is the heap's limit, not the container's."),

    // GPUs and drivers.
    Root("uncorrectable ECC error|ECC_?UNCORRECTABLE", kGpuHardwareError, "hit an uncorrectable ECC error",
         kRetryElsewhere, kBlamesNode),
    Root("uncorrectable NVLink error|NVLINK_?UNCORRECTABLE", kGpuHardwareError, "hit an uncorrectable NVLink error",
         kRetryElsewhere, kBlamesNode),
    Root("fallen off the bus|GPU is lost", kGpuHardwareError, "lost a GPU", kRetryElsewhere, kBlamesNode),
    Root("Invalid access of peer GPU memory", kGpuHardwareError, "hit an NVLink or GPU fault", kRetryElsewhere,
         kBlamesNode | kProbable),
    Root("thread: \\[[\\d,]+\\] Assertion ", kApplicationError, "failed an assertion in a CUDA kernel",
         "Check indices and labels against the sizes of their tensors."),
    Root("device-side assert triggered", kApplicationError, "failed an assertion in a CUDA kernel",
         "Run it with CUDA_LAUNCH_BLOCKING=1 to see which call failed.", kVague),
    Root("illegal memory access", kApplicationError, "made an illegal memory access on the GPU",
         "Run it with CUDA_LAUNCH_BLOCKING=1 to see which call failed."),
    Root("driver on your system is too old|driver version is insufficient|unsupported display driver"
         "|unsatisfied condition: cuda",
         kStartFailed, "needs a newer GPU driver than its node has",
         "Use an image built for an older CUDA, or nodes with a newer driver."),
    Root("no kernel image is available", kStartFailed, "was not built for its node's GPU model",
         "Use an image built for this GPU model, or select other nodes."),
    Root("Driver/library version mismatch", kStartFailed,
         "found its node's GPU driver and libraries at different versions", kRetryElsewhere, kBlamesNode),
    Root("system not yet initialized", kStartFailed, "found no fabric manager running on its node", kRetryElsewhere,
         kBlamesNode),
    Root("No CUDA GPUs are available|CUDA is not available|no GPUs found|Found no NVIDIA driver", kApplicationError,
         "found no GPU", "Check that the container requests a GPU.", kVague),
    Noise("might be asynchronously reported|CUDA_LAUNCH_BLOCKING|TORCH_USE_CUDA_DSA"),

    // Collectives.
    Root("async fatal event", kCollectiveTimeout, "had its network adapter fail", kRetryElsewhere, kBlamesNode),
    Root("Call to ibv_reg_mr\\w* failed", kCollectiveTimeout, "could not register memory with its network adapter",
         "Raise the memlock limit, or add the IPC_LOCK capability."),
    Root("Address already in use", kApplicationError, "found its port in use", "", kOnlyLast),
    Victim("Watchdog caught collective operation timeout|watchdog got stuck|(timeout|Exception.*) at (NCCL )?work: "
           "|failure detected by watchdog",
           "timed out in a collective", "NCCL watchdog timeouts"),
    Victim("ncclRemoteError|remote process exited|Connection closed by remote peer|NCCL communicator was aborted",
           kLostPeer, "NCCL errors about a lost peer"),
    Victim("Got completion from peer .*(status=|error )(\\w+\\()?(12|5)\\b", kLostPeer, "InfiniBand errors",
           "If no peer died, have the fabric between the nodes checked."),
    Victim("Connection closed by peer|Read error \\[|gloo.*Connection (reset|refused)|connectFullMesh failed",
           kLostPeer, kLostPeers),
    Victim("Timed out waiting \\d+ ?ms for|failed to pass monitoredBarrier", "timed out in a collective",
           "Gloo timeouts"),
    Victim("dump signal due to a collective timeout|Observed flight recorder dump signal",
           "was notified of a collective timeout", "NCCL watchdog timeouts"),
    Victim("Rendezvous\\w+Error|client socket has (timed out|failed to connect)"
           "|\\d+/\\d+ clients joined|(recv|send)(Value|Bytes) failed|\"should dump\" flag|Dist(Network|Store)Error"
           "|store based barrier|store->get\\(",
           "could not reach its peers", "rendezvous errors", "Look for a pod that never started, or a dead rank 0.",
           kWrapsTimeouts),
    Victim("JAX distributed service detected fatal errors|Coordination service .*(error|unhealthy)|Barrier timed out",
           kLostPeer, "JAX coordination errors"),
    Victim("^RuntimeError: (Connection reset by peer|Broken pipe|Socket Timeout)", kLostPeer, kLostPeers),
    Victim("(timed out|timeout) (while )?waiting for (rank|peer)|(collective|all.?reduce|rendezvous) timed out",
           "timed out in a collective", "timeouts", "", kWrapsTimeouts),
    Victim("lost (connection|contact) (to|with) (the )?(rank|peer|master|leader|coordinator)"
           "|\\b(peer|rank) \\d+ (is unreachable|went away|disconnected|stopped responding)",
           kLostPeer, kLostPeers),
    Root("ncclInvalid(Usage|Argument)|NCCL error.*invalid (usage|argument)", kApplicationError, "used NCCL wrongly",
         "Run it with NCCL_DEBUG=WARN to see how.", kVague),
    Root("ncclUnhandledCudaError|unhandled cuda error", kApplicationError, "hit a CUDA error inside NCCL",
         "Run it with NCCL_DEBUG=WARN to see which.", kVague),
    Noise("^terminate called|Some NCCL operations have failed|taking the entire process down"),
    Victim("nccl(System|Internal)Error|NCCL error|NCCL (\\w+ )?time(d )?out|DistBackendError", "failed in a collective",
           "NCCL errors", "Run it with NCCL_DEBUG=WARN to see more.", kVague),
    Victim("NCCL WARN", "failed in a collective", "NCCL errors", "", kOnlyLast),

    // Signals, launchers and shells.
    Root("Job with submission_id \\S+ already exists", kApplicationError, "", "", kRefusedRetry),
    {"Received \\S+ death signal|SignalException: Process \\d+ got signal|^KeyboardInterrupt|^Terminated$"
     "|(received|caught|got) (signal:? )?\\(?(SIGTERM|15\\b|terminated)|SIGTERM (received|signal)"
     "|failed \\(exitcode: -15\\)|is killed by signal: Terminated",
     kSignalled, kCollectiveTimeout, "was stopped from outside", "stop signals"},
    {"exitcode *: -9\\b|return code = -9\\b|terminated with signal SIGKILL|died with <Signals.SIGKILL"
     "|exited on signal 9\\b|^Killed$|: +\\d+ Killed\\b",
     kKilledWorker, kMemoryLimit, "had a worker killed for lack of memory", "", kUseLessMemory, kProbable},
    Root("exitcode: -7\\b|^Bus error|: +\\d+ Bus error|Fatal Python error: Bus error", kStorageLimit,
         "ran out of shared memory", "Mount a larger emptyDir with medium: Memory at /dev/shm.", kProbable),
    Root("exitcode: -11\\b|Segmentation fault|terminated with signal SIGSEGV", kApplicationError,
         "crashed with a segmentation fault"),
    Root("Permission denied \\(publickey|Host key verification failed", kApplicationError, "was refused by ssh", "",
         kVague),
    Root("^ssh: (Could not resolve hostname|connect to host)", kApplicationError, "could not reach a host over ssh", "",
         kOnlyLast),
    Root("Watchdog timeout \\(self\\.watchdog_timeout", kApplicationError,
         "was killed by its own watchdog, as a step hung"),
    Root("MPI_ABORT was invoked on rank", kApplicationError, ""),
    Root("exitcode: -4\\b|Illegal instruction", kApplicationError, "used an instruction that its node's CPU lacks"),
    Root("exec (user process caused|\\S+:).*exec format error|cannot execute binary file", kStartFailed,
         "was built for another CPU architecture",
         "Build the image for the node's architecture, or give the script a #! line.", kOnlyLast),
    Root("^\\S*sh: .*: (command )?not found$|: line \\d+: .*: (command )?not found$", kApplicationError,
         "ran a command that its image lacks", "", kOnlyLast),
    Root("^\\S*sh: .*: (Permission denied|No such file or directory|unbound variable|parameter not set)"
         "|^\\S*sh: .*syntax error|^exec \\S+: |: can't open file '|: No module named ",
         kApplicationError, "", "", kOnlyLast),
    Wrapper(
        "failed \\(exitcode: |ChildFailedError|Root Cause \\(first observed failure\\)|See root cause above"
        "|Worker exit type: SYSTEM_ERROR|ray\\.exceptions\\.(RayTaskError|RayActorError|ActorDied|WorkerCrashed)"
        "|EngineDeadError|EngineCore (failed to start|encountered)|ExceptionGroup: |CalledProcessError"
        "|Process(Raised|Exited)Exception|exits with return code|DataLoader worker .* exited unexpectedly"
        "|^Aborted( \\(core dumped\\))?$|: +\\d+ Aborted\\b|Fatal Python error: Aborted|^(Error: )?exit status \\d+$"
        "|^make\\S*: \\*\\*\\*|^npm (ERR!|error)|mpirun (detected|noticed)|Received sigquit from a child"
        "|(ORTE|PRTE) (was unable to reliably start|has lost communication)"),
    Noise("process group has NOT been destroyed|destroy_process_group\\(\\) was not called"
          "|Unable to register cu\\w+ factory|^frame #\\d|^Exception raised from|^Last error:$|resource_tracker"),
};

RE2::Set CompileSignatures() {
  RE2::Options options(RE2::Latin1);
  options.set_case_sensitive(false);
  RE2::Set set(options, RE2::UNANCHORED);
  for (const Signature& signature : kSignatures) {
    if (set.Add({signature.pattern.data(), signature.pattern.size()}, nullptr) < 0) std::abort();
  }
  if (!set.Compile()) std::abort();
  return set;
}

}  // namespace

const Signature* MatchSignature(std::string_view line) {
  static const RE2::Set kSet = CompileSignatures();
  std::vector<int> rows;
  return kSet.Match({line.data(), line.size()}, &rows) ? &kSignatures[std::ranges::min(rows)] : nullptr;
}

}  // namespace runlens
