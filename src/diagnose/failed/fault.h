#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "diagnose/inquiry.h"
#include "inventory/pod_health.h"

namespace runlens {

// Exit codes: 128 and the number of a signal.
inline constexpr std::int32_t kAbortedExit = 134;
inline constexpr std::int32_t kKilledExit = 137;
inline constexpr std::int32_t kTerminatedExit = 143;

// By one of the two signals with which a container is stopped.
inline bool WasKilled(const ContainerState& exit) {
  return exit.exit_code == kKilledExit || exit.exit_code == kTerminatedExit;
}

// What went wrong with one pod.
struct PodFault {
  // How good a culprit it makes, the best first.
  enum class BlameOrder : std::uint8_t {
    kFromOutside,  // Its node failed, or the cluster took it away.
    kOwnAccount,
    kUnexplained,  // It exited, and nothing says whether a peer made it.
    kVictim,
    kStopped,  // By its controller, once the run had failed.
  };
  enum class Blames : std::uint8_t { kPod, kNode, kNobody };

  const RunPod* member = nullptr;
  Cause cause = Cause::kUnknown;
  BlameOrder blame_order = BlameOrder::kOwnAccount;
  Blames blames = Blames::kPod;
  Time at;
  Duration clock_error = 0s;  // How far its node's clock is visibly ahead. `at` allows for it.
  bool is_current = true;     // Of the last attempt.
  Phrase predicate;           // With the pod as its subject: "ran out of GPU memory".
  Phrase brief;               // For a table, where a sentence about the pod would be too long. Mostly empty.
  Phrase participle;          // For a table, where a run has one pod: "killed at its memory limit". Mostly empty.
  std::vector<Evidence> evidence;
  std::vector<Step> next_steps;

  const ContainerStatus* container = nullptr;
  const ContainerState* exit = nullptr;  // If it ran and exited, which is when its log is worth reading.
  bool is_guess = false;                 // The log can overrule the cause.
  const LogReading* log = nullptr;

  const Pod& pod() const { return *member->pod; }
  // Whether only its log could say if it failed by itself or because of a peer, and that was not read.
  bool is_unheard() const { return is_current && is_guess && exit != nullptr && finding() == nullptr; }
  const LogFinding* finding() const { return log != nullptr && log->finding ? &*log->finding : nullptr; }
};

// What a rule about one pod is given.
struct Suspect {
  const Inquiry& inquiry;
  const RunPod& member;
  const Pod& pod;
  PodAssessment assessment;
  const ContainerState* exit;  // The last one of the container that is in trouble.
  Cause ruled_out = Cause::kNone;

  PodFault NewFault(Cause cause, Phrase predicate) const;
};

// Judged from the objects alone. `ruled_out` is a cause that they suggest, and that its log speaks against.
PodFault FindPodFault(const Inquiry& inquiry, const RunPod& member, Cause ruled_out = Cause::kNone);
// The container of a pod that runs again whose last exit was the newest failure. Null if there is none.
const ContainerStatus* FindRestarted(const Pod& pod);
// Puts in what the pod's log says.
void SharpenWithLog(const Inquiry& inquiry, const LogReading& log, PodFault& fault);

// Whether the run has several pods that depend on each other, as replicas of a server do not.
bool WorksAsOne(const Run& run);

// The rules, each in the file of its name.
std::optional<PodFault> FindNodeFault(const Suspect& suspect);
std::optional<PodFault> FindStartFault(const Suspect& suspect);
std::optional<PodFault> FindExitFault(const Suspect& suspect);

// "A retry on another node is worth it", and how to keep it off this one.
void AdviseRetryElsewhere(const Inquiry& inquiry, PodFault& fault);

// "ran past its deadline of 10m"
Phrase RanPastDeadline(std::optional<std::int64_t> seconds);

}  // namespace runlens
