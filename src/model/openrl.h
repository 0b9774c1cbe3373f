#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"

// OpenRL keeps a record of each run in Redis, and a Workload of its own kind for each worker pod.
namespace runlens {

inline constexpr std::string_view kOpenRlKind = "OpenRL";
inline constexpr std::string_view kOpenRlGroup = "openrl.io";
inline constexpr std::string_view kOpenRlWorkloads = "workloads.openrl.io";
inline constexpr std::string_view kOpenRlDefaultNamespace = "openrl-system";
inline constexpr std::string_view kOpenRlClientTag = "openrl.client_log_id";

// Not Kueue's Workload. Its phase is Pending, Placing, Running, Succeeded or Failed.
struct OpenRlWorkload : Owner {
  Text role;
  Text runtime;        // spec.modelID
  Text owner_id;       // What its pod has as the label timeslice.io/owner.
  Text training_kind;  // "lora" or "fft".
  Text memory;         // Of the accelerator, as it was written.
  std::int32_t devices_wanted = 0;

  Text pod;
  Text node;
  Text claim;
  std::int32_t devices_held = 0;
  std::vector<Text> gpu_uuids;
  Time placed_at;
  Time released_at;

  bool is_stopped() const { return phase == "Succeeded" || is_deleting(); }
  bool has_failed() const { return phase == "Failed" && !is_deleting(); }
};

// What a client has said of its run.
struct OpenRlSettings {
  Text display_name;
  Text base_model;
  Text recipe_name;
  Text client_status;
  std::vector<Text> session_ids;
  bool has_live_session = false;

  Text fine_tuning_type;
  Text weight_sync;
  Text trainer_backend;
  Text recipe;
  bool exclusive = false;
  std::int64_t sampler_replicas = 1;
  std::int64_t trainer_gpus = 1;
  std::int64_t trainer_cp = 1;
};

// The only kind of object of System::kOpenRl. Its name and UID are the run's UUID, and it has no namespace.
// The id of its client is the annotation kOpenRlClientTag, and no answer may show it.
struct OpenRlRecord : Owner, OpenRlSettings {
  Text runtime;  // Names its workers: its own id, or what it has in common with the runs that share them.
  Text owner_id;
  Text worker_namespace;  // Empty unless the user has named it.

  bool is_open() const { return client_status == "active"; }
  bool shares_workers() const { return runtime != name; }
  // Shared workers go on without a run that is over.
  bool claims_workers() const { return is_open() || !shares_workers(); }
  std::string_view training_kind() const { return fine_tuning_type == "lora" ? "lora" : "fft"; }
  // As OpenRL lists it: "Qwen3-8B · 3f2b8c1e", unless it has a name.
  std::string Title() const;
};

// Null for any other object, and for null.
const OpenRlWorkload* AsOpenRlWorkload(const Object* object);
const OpenRlRecord* AsOpenRlRecord(const Object* object);

// Null for a run of another kind, and for workers that no record was found for.
inline const OpenRlRecord* RecordOf(const Run& run) { return AsOpenRlRecord(run.root.get()); }
// By name. They live as long as `run`.
std::vector<const OpenRlWorkload*> OpenRlWorkloadsOf(const Run& run);
// Null if it has none.
const RunPod* PodOf(const OpenRlWorkload& workload, const Run& run);
// What people call it: its name, or the title of its record.
std::string TitleOf(const Run& run);
// So much of a run's UUID names it.
inline constexpr std::size_t kShortUuidLength = 8;
// The system whose default namespace decides whether a list has `run`.
inline System ListedUnder(const Run& run) { return RecordOf(run) != nullptr ? System::kOpenRl : run.system; }

// Needs the record's settings.
std::string OpenRlRuntimeOf(const OpenRlRecord& record);
// The runtime as a DNS label.
std::string OpenRlOwnerOf(std::string_view runtime);
bool IsUuid(std::string_view text);
// As OpenRL writes a time: with its fraction. Nothing if `time` is not set.
std::optional<double> ExactUnixSeconds(Time time);

}  // namespace runlens
