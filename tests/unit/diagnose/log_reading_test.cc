#include "diagnose/logs/log_reading.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/text/strings.h"
#include "diagnose/gpu_faults.h"

namespace runlens {
namespace {

using enum LogFinding::Role;
using enum Cause;

// Lines are a millisecond apart. A line such as "@60" lets that many seconds pass.
LogFinding Read(std::string_view log) {
  std::vector<PrintedLine> lines;
  Time now = FromUnixSeconds(1'800'000'000);
  for (const std::string_view line : Split(log, '\n')) {
    now += line.starts_with('@') ? SecondsToDuration(ParseInteger(line.substr(1)).value_or(0)) : 1ms;
    if (!line.starts_with('@')) lines.push_back({now, std::string(line)});
  }
  return ReadFailure(lines);
}

std::string Traceback(const std::string& exception, const std::string& prefix = "") {
  return prefix + "Traceback (most recent call last):\n" + prefix + "  File \"/app/train.py\", line 9, in main\n" +
         prefix + "    run(on_error=\"No space left on device\")\n" + prefix + exception + "\n";
}

std::string Torchrun(const std::string& code) {
  return "W0105 10:00:00.100000 7 torch/api.py:897] Sending process 71 closing signal SIGTERM\n"
         "E0105 10:00:00.200000 7 torch/api.py:869] failed (exitcode: " +
         code + ") local_rank: 1 (pid: 72) of binary: python\n" +
         Traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ") +
         "=====\ntrain.py FAILED\n-----\nFailures:\n  <NO_OTHER_FAILURES>\nRoot Cause (first observed failure):\n[0]:\n"
         "  rank      : 1 (local_rank: 1)\n  exitcode  : " +
         code + " (pid: 72)\n=====\n";
}

const std::string kOom = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.";
const std::string kLostPeer =
    "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.3.7]:4242";
const std::string kWatchdog =
    "[rank0]:[E105 10:00:00.1 ProcessGroupNCCL.cpp:616] [Rank 0] Watchdog caught collective "
    "operation timeout: WorkNCCL(SeqNum=8)\n";
const std::string kHandling = "\nDuring handling of the above exception, another exception occurred:\n\n";
const std::string kCausing = "\nThe above exception was the direct cause of the following exception:\n\n";

TEST(ReadFailure, ACollectiveThatFailsInTheCleanUpDoesNotExcuseAnOwnError) {
  for (const std::string own : {"TimeoutError: no shard after 60s", "requests.exceptions.ConnectionError: no route"}) {
    const LogFinding finding = Read(Traceback(own) + kHandling + Traceback(kLostPeer));
    EXPECT_EQ(finding.role, kRoot) << own;
    EXPECT_EQ(finding.line, own);
  }
  const std::string rendezvous = "torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: no store";
  EXPECT_EQ(Read(Traceback("TimeoutError: timed out") + kHandling + Traceback(rendezvous)).role, kVictim);
}

TEST(ReadFailure, KnowsEachSignature) {
  const struct {
    const char* line;
    Cause cause;
    LogFinding::Role role = kRoot;
    bool is_probable = false;
  } cases[] = {
      {"RuntimeError: HIP out of memory. Tried to allocate 20.00 MiB", kGpuOutOfMemory},
      {"XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 8 bytes", kGpuOutOfMemory},
      {"Ran out of memory in memory space hbm. Used 20G of 16G", kGpuOutOfMemory},
      {"OOM when allocating tensor with shape[8] on /job:localhost/device:GPU:0", kGpuOutOfMemory},
      {"OOM when allocating tensor with shape[8] on /job:localhost/device:CPU:0", kMemoryLimit, kRoot, true},
      {"ValueError: No available memory for the cache blocks.", kGpuOutOfMemory},
      {"ValueError: Free memory on startup is less than desired GPU memory utilization", kGpuOutOfMemory},
      {"host:1:2 [0] alloc.h:1 NCCL WARN Cuda failure 2 'out of memory'", kGpuOutOfMemory},
      {"RuntimeError: No executable batch size found, reached zero.", kGpuOutOfMemory},
      {"ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.", kMemoryLimit},
      {"RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.", kMemoryLimit, kRoot, true},
      {"/run.sh: line 3:    12 Killed     python train.py", kMemoryLimit, kRoot, true},
      {"RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error.", kStorageLimit},
      {"OSError: [Errno 28] No space left on device", kStorageLimit},
      {"RuntimeError: PytorchStreamWriter failed writing file data/1", kStorageLimit, kRoot, true},
      {"RuntimeError: CUDA error: uncorrectable ECC error encountered", kGpuHardwareError},
      {"CUDA error: Invalid access of peer GPU memory over nvlink", kGpuHardwareError, kRoot, true},
      {"RuntimeError: CUDA error: an illegal memory access was encountered", kApplicationError},
      {"RuntimeError: The NVIDIA driver on your system is too old (found version 11040).", kStartFailed},
      {"Failed to initialize NVML: Driver/library version mismatch", kStartFailed},
      {"exec /app/server: exec format error", kStartFailed},
      {"sh: 1: trian: not found", kApplicationError},
      {"FATAL: password authentication failed", kApplicationError},
      {R"({"level":"error","msg":"no such table"})", kApplicationError},
      {"train.py: error: unrecognized arguments: --lr", kApplicationError},
      {"NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP", kCollectiveTimeout},
      {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate more than 1EB", kCollectiveTimeout, kVictim},
      {"NCCL WARN NET/IB: Got completion from peer 10.0.0.2<4> with status=12 opcode=0", kCollectiveTimeout, kVictim},
      {"RuntimeError: Timed out waiting 1800000ms for recv operation to complete", kCollectiveTimeout, kVictim},
      {"DistStoreError: Timed out after 901 seconds waiting for clients. 3/4 clients joined.", kCollectiveTimeout,
       kVictim},
      {"Terminating process because the JAX distributed service detected fatal errors.", kCollectiveTimeout, kVictim},
      {"Worker exit type: SYSTEM_ERROR The process may be killed by the OOM killer", kApplicationError, kUnexplained},
      {"ran out of memory. The caller indicates that this is not a failure", kApplicationError, kUnexplained},
      {"E0000 00:00:1.2 7 cuda_dnn.cc:8310] Unable to register cuDNN factory", kApplicationError, kUnexplained},
  };
  for (const auto& c : cases) {
    const LogFinding finding = Read(std::string("step 1 loss 2.0\n") + c.line);
    EXPECT_EQ(finding.role, c.role) << c.line;
    EXPECT_EQ(CauseCode(finding.cause), CauseCode(c.cause)) << c.line;
    EXPECT_EQ(finding.is_probable, c.is_probable) << c.line;
  }
}

TEST(ReadFailure, FindsTheTellingLine) {
  const struct {
    const char* name;
    std::string log;
    std::string line_starts;
    LogFinding::Role role = kRoot;
  } cases[] = {
      {"quoted source is no signature", Traceback("KeyError: 'a'"), "KeyError: 'a'"},
      {"an exception of any name", Traceback("botocore.errorfactory.NoSuchKey: gone"), "botocore"},
      {"glued to a bar", "\r 4%|#| 4/99 [00:01<00:09, 3.1it/s, loss=2.6]" + kWatchdog, "Watchdog", kVictim},
      {"colours and stacked prefixes",
       Traceback("ValueError: bad", "\x1b[1;36m(EngineCore pid=9)\x1b[0m ERROR 01-05 10:00:00 [core.py:396] ") +
           Traceback("RuntimeError: Engine core initialization failed. See root cause above.", "(APIServer pid=1) "),
       "ValueError: bad"},
      {"a root beats an earlier victim",
       Traceback(kLostPeer, "[rank0]: ") + Traceback(kOom, "[default1]:[rank1]: ") + Torchrun("1"), kOom},
      {"a killed worker beats its victims", Traceback(kLostPeer, "[rank0]: ") + Torchrun("-9"), "failed (exitcode: -9"},
      {"a launcher's words are fallout", kWatchdog + Torchrun("-6") + "ERROR: training failed", "Watchdog", kVictim},
      {"a launcher alone explains nothing", "step 1\n" + Torchrun("1"), "failed (exitcode: 1", kUnexplained},
      {"a logged error above the launcher", "ERROR no such dataset\n" + Torchrun("1"), "ERROR no such dataset"},
      {"fallout of a victim", kWatchdog + Traceback("ValueError: empty", "[rank0]: "), "Watchdog", kVictim},
      {"fallout of a root", Traceback("KeyError: 1") + "@600\n" + Traceback(kLostPeer), "KeyError"},
      {"a root anywhere in a chain", Traceback(kOom) + kHandling + Traceback("TypeError: x"), kOom},
      {"the last of a plain chain", Traceback("KeyError: 1") + kCausing + Traceback("ConfigError: x"), "ConfigError"},
      {"a wrapped victim", Traceback(kLostPeer) + kCausing + Traceback("RuntimeError: x"), kLostPeer, kVictim},
      {"a barrier in a finally block", Traceback("KeyError: 1") + kHandling + Traceback(kLostPeer), "KeyError"},
      {"a DataLoader's original",
       Traceback("OSError: Caught OSError in DataLoader worker process 0.") + "Original " + Traceback("OSError: cut"),
       "OSError: cut"},
      {"a group",
       "  + Exception Group " + Traceback("ExceptionGroup: tasks (1 sub-exception)", "  | ").substr(4) +
           "  +-+------- 1 -------\n" + Traceback("ValueError: inner", "    | "),
       "ValueError: inner"},
      {"an ignored exception", "saving\nException ignored in: <function __del__>\n" + Traceback("TypeError: x"),
       "saving", kUnexplained},
      {"survived, then another", Traceback(kOom) + "trying batch size 8\nstep 1\n" + Traceback("KeyError: 1"),
       "KeyError"},
      {"logged, then another", Traceback("OSError: x") + "INFO connected\n" + Traceback("KeyError: 1"), "KeyError"},
      {"a port in use is no lost peer", Traceback("DistNetworkError: address already in use"), "DistNetworkError"},
      {"NCCL's last warning", "h:1:2 [0] NCCL WARN socketProgress: reset", "h:1:2", kVictim},
      {"survived, then silence", Traceback(kOom) + "@5\nstep 2 loss 1.0", "step 2", kUnexplained},
      {"survived on a quiet rank", "[rank1] ERROR " + kOom + "\n@90\n[rank0] step 9", "step 9", kUnexplained},
      {"buffered output is no survival", Traceback(kOom) + "step 1\nstep 2", kOom},
      {"nor is a closing bar", "4%|#| 4/99 [00:01<00:09]\n" + Traceback(kOom) + "@3\n4%|#| 4/99 [00:04<00:09]", kOom},
      {"nor is teardown", Traceback(kOom) + "@40\nwandb: loss 2.0\nshutting down", kOom},
      {"a warning before a crash", "WARNING " + kOom + "\n" + Traceback("KeyError: 1"), "KeyError"},
      {"an error that is not last", "ERROR push failed\nINFO decoding", "INFO decoding", kUnexplained},
      {"a missing tool that did not matter", "sh: 1: nvcc: not found\n" + Traceback("KeyError: 1"), "KeyError"},
      {"NCCL's last error",
       Traceback("DistBackendError: NCCL error in: a.cpp:1, unhandled system error") +
           "ncclSystemError: System call failed.\nLast error:\nError while creating shared memory segment /dev/shm/n",
       "Error while creating"},
      {"a kernel's assertion",
       "Indexing.cu:1: block: [1,0,0], thread: [2,0,0] Assertion `i < n` failed.\n" +
           Traceback("RuntimeError: CUDA error: device-side assert triggered", "[rank0]: "),
       "Indexing.cu"},
      {"stopped from outside",
       "W0105 10:00:00.1 7 api.py:1] Received 15 death signal, shutting down workers\n" +
           Traceback("BrokenPipeError: x", "[rank0]: "),
       "Received 15", kVictim},
      {"Java",
       "Exception in thread \"main\" java.lang.RuntimeException: x\n\tat A.b(A.java:1)\nCaused by: java.io.IOException:"
       " y\n\tat A.c(A.java:2)\n\t... 1 more",
       "Caused by: java.io.IOException: y"},
      {"Go", "panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:1 +0x1\nexit status 2", "panic: nil map"},
      {"C++", "terminate called after throwing an instance of 'E'\n  what():  bad size\nAborted (core dumped)",
       "bad size"},
      {"Rust", "thread 'main' panicked at src/a.rs:2:5:\nno config\nnote: run with `RUST_BACKTRACE=1`",
       "thread 'main' panicked at src/a.rs:2:5: no config"},
      {"Node", "/a.js:1\nif (x) fail('No space left on device')\n^\n\nError: boom\n    at f (/a.js:1:1)\nNode.js v20",
       "Error: boom"},
      {"a farewell is not the last line", "reading shard\nShutting down\n", "reading shard", kUnexplained},
  };
  for (const auto& c : cases) {
    const LogFinding finding = Read(c.log);
    EXPECT_EQ(finding.role, c.role) << c.name;
    EXPECT_TRUE(finding.line.starts_with(c.line_starts)) << c.name << ": " << finding.line;
  }
}

TEST(ReadFailure, GivesWhatFindsTheCulprit) {
  EXPECT_EQ(Read(Traceback(kOom, "[default1]:[rank9]: ")).process_rank, 9);
  EXPECT_EQ(Read(Traceback(kLostPeer)).peer_address, "10.0.3.7");
  EXPECT_EQ(Read("ncclRemoteError: x\nConnection closed by remote peer w-1.w<4242>").peer_address, "w-1.w");
  EXPECT_EQ(Read(kWatchdog + "[rank0]: Timeout at NCCL work: 8, last enqueued NCCL work: 11,").last_enqueued_work, 11);
  EXPECT_TRUE(Read("Received SIGTERM, saving").was_stopped);
  EXPECT_TRUE(Read("CUDA error: uncorrectable NVLink error").blames_node);
  EXPECT_TRUE(Read("decoding").is_only_last_line);
  EXPECT_EQ(Read("").line, "");
  EXPECT_FALSE(Contains(Read("FATAL: cannot use password=hunter2hunter2").line, "hunter2"));
}

TEST(ReadGpuFault, TellsHardwareFromApplications) {
  EXPECT_EQ(ReadGpuFault("NVRM: Xid (PCI:0000:3b:00): 79, pid=1"), "Xid 79 (fallen off the bus)");
  EXPECT_EQ(ReadGpuFault("Xid 45, then XID 48"), "Xid 48 (double-bit ECC error)");
  EXPECT_EQ(ReadGpuFault("SXid (PCI:0000:05:00.0): 20034, Fatal, Link 3"), "a fatal NVSwitch error");
  for (const char* harmless : {"NVRM: Xid (PCI:0000:3b:00): 31, MMU Fault", "Xid 63", "Xid 145, Nonfatal", "disk 79"}) {
    EXPECT_EQ(ReadGpuFault(harmless), std::nullopt) << harmless;
  }
  EXPECT_EQ(ReadGpuFault(Condition{Text("GpuMemWatch"), Text("True")}), "GpuMemWatch");
  EXPECT_EQ(ReadGpuFault(Condition{Text("GpuMemWatch"), Text("False")}), std::nullopt);
  EXPECT_EQ(ReadGpuFault(Condition{Text("SysLogsXIDError"), Text("True"), {}, Text("ErrorCode:13")}), std::nullopt);
}

}  // namespace
}  // namespace runlens
