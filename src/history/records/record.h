#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "history/records/run_labels.h"
#include "model/run.h"
#include "model/run_facts.h"
#include "model/verdict.h"

// What is remembered of a run. All times are whole seconds.
namespace runlens {

// What came of the GPU time of one pod. The last two are of spans that tell more of time which others count already.
enum class Fate : std::uint8_t { kNone, kSucceeded, kFailed, kPreempted, kMeasured, kIdle };

struct PodRecord {
  std::string uid;
  std::string name;
  std::string node;
  std::string role;
  std::optional<std::int32_t> rank;
  std::string phase;
  std::string problem;
  std::int64_t restarts = 0;
  bool is_current = true;
  bool is_finished = false;
  bool is_gone = false;

  Amount gpus = 0;                   // Those that it requests.
  std::vector<std::string> devices;  // Those that it claims, which other pods can claim too.
  std::string accelerator;
  Time began_at;    // When it got its node.
  Time running_at;  // When its first main container started.
  Time stopped_at;  // When it was first seen being deleted, if it had not ended by then.
  Time ended_at;
  Fate fate = Fate::kNone;  // By its own status. SpansOf adds what the rest of the run tells.

  bool may_end_later =
      false;  // Of an observation, and not stored: `ended_at` is only the last time that the pod tells.
};

struct Moment {
  Time at;
  std::string event;
  std::string detail;
  std::string id;                  // The same in each observation of it.
  bool is_queue_eviction = false;  // Kueue took its quota, and it did not ask for that.
  std::string evicted_pod;         // Of an observation, and not stored: its UID.
};

struct Period {
  Time from;
  Time to;

  bool operator==(const Period&) const = default;
};

// Times for which GPU metrics told of one pod's devices, or showed one of them idle.
struct GpuTimes {
  std::string pod_uid;
  std::string idle_device;  // Empty for the former.
  Amount gpus = 1;
  std::vector<Period> periods;  // In order, and apart.
};

struct FailureRecord {
  Time at;
  bool final = false;
  Verdict verdict;
  std::string log_pod;  // Empty if no log was kept.
  std::string log_container;
  std::string log;  // As `kubectl logs --timestamps` prints it, masked. Read from a store only on request.
};

// The present state of a run, without its past.
struct RunStatus {
  Lifecycle lifecycle = Lifecycle::kWaiting;
  Cause cause = Cause::kNone;
  Phrase reason;
  bool final = false;
};

struct RunHead {
  RunStatus status;
  Time completed_at;
  std::string local_queue;
  std::string cluster_queue;
  std::vector<std::string> aliases;  // Other names that it answers to.
  bool is_whole = true;  // False once its owner is going, when what is left of it no longer gives its status.
  RunFacts facts;
};

// One observation of a run, or all of them merged.
struct RunRecord {
  std::string uid;          // Unique in its history: `cluster_uid`, with a suffix where that alone would not be.
  std::string cluster_uid;  // As the inventory has it, which is its id for a run that has no UID.
  std::string run_id;
  System system = System::kKubernetes;
  std::string ns;
  std::string kind;
  std::string group;  // Of its kind. Version 1 did not keep it.
  std::string name;
  Time created_at;

  bool has_head = false;  // A mere note of a failure, of GPU use or of a deletion has none.
  RunHead head;
  std::optional<RunLabels> labels;  // A note has none, nor has a run that was last seen by a history before version 4.
  std::vector<PodRecord> pods;
  std::vector<std::string> nodes;  // Sorted.
  std::vector<Moment> moments;     // Those that cannot be derived from the rest.
  std::vector<Period> waits;       // Those that are over: in order, and apart.
  Time waiting_since;
  std::optional<FailureRecord> failure;
  std::vector<GpuTimes> gpu_times;

  Time counted_from;  // Set if its pods were another run's until then, as when their owner was deleted without them.
  Time seen_at;
  Time stopped_at;    // When its owner was found to be gone, if its pods outlasted that.
  Time deleted_at;    // When it was found to be gone.
  Time unseen_since;  // Set if it went while nothing watched: it was last known to exist then.

  // Of an observation, and not stored: when what it lacks went away. After a gap, only the store knows that.
  Time absent_since;
  bool follows_gap = false;
  // Likewise: the namespace that it is in, if that could be read.
  std::string namespace_uid;
  Time namespace_created_at;

  bool is_deleted() const { return IsSet(deleted_at); }
  bool is_of_openrl() const { return kind == kOpenRlKind; }
  bool has_own_uid() const { return cluster_uid != run_id; }
};

inline Phrase NameItself(const RunRecord& record) {
  return {record.run_id, Reference{Text(record.kind), Text(record.ns), Text(record.name), Text(record.run_id)}};
}

// A time during which a server recorded one system.
struct WatchPeriod {
  System system = System::kKubernetes;
  std::string ns;  // Empty for all.
  Period period;

  bool Covers(System of, std::string_view name) const { return system == of && (ns.empty() || ns == name); }
};

inline Time WholeSeconds(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

}  // namespace runlens
