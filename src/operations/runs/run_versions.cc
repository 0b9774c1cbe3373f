#include "operations/runs/run_versions.h"

#include <algorithm>

#include "model/nomad.h"
#include "operations/reply.h"
#include "rollout/kubernetes_rollout.h"

namespace runlens {
namespace {

struct RunVersion {
  std::string name;
  std::string key;  // What its pods know it by.
  std::int64_t number = 0;
  Time created_at;
  std::int64_t pods = 0;
  std::int64_t ready = 0;
  std::int64_t failing = 0;
};

RunVersion NomadVersion(std::int64_t number) {
  return {.name = fmt::format("v{}", number), .key = std::to_string(number), .number = number};
}

// Those that the run's owners tell of.
std::vector<RunVersion> DeclaredVersions(const Run& run) {
  if (const NomadJob* job = AsNomadJob(run.root.get())) {
    if (job->version < 0 || job->is_batch()) return {};
    return {NomadVersion(job->version)};
  }
  if (const Owner* root = As<Owner>(run.root.get()); root != nullptr && !root->update_revision.empty()) {
    return {{.name = root->update_revision.str(), .key = root->update_revision.str(), .number = 1}};
  }
  std::vector<RunVersion> versions;
  if (run.kind != "Deployment") return versions;
  for (const Revision& revision : RevisionsIn(run).revisions) {
    versions.push_back(
        {fmt::format("revision {}", revision.number), revision.name, revision.number, revision.created_at});
  }
  return versions;
}

RunVersion VersionOfPod(const Run& run, const Pod& pod) {
  if (const Allocation* allocation = AsAllocation(&pod)) {
    return allocation->job_version < 0 ? RunVersion() : NomadVersion(allocation->job_version);
  }
  const bool has_replica_set = run.kind == "Deployment" && pod.owner() != nullptr;
  const Text& key = has_replica_set ? pod.owner()->name : pod.labels.Get("controller-revision-hash");
  return {.name = key.str(), .key = key.str()};
}

bool ServesAsReady(const RunPod& member) {
  if (member.health != PodHealth::kRunning) return false;
  const Allocation* allocation = AsAllocation(member.pod.get());
  return allocation == nullptr ? member.pod->is_ready()
                               : allocation->healthy.value_or(allocation->deployment_id.empty());
}

std::vector<RunVersion> VersionsOf(const Run& run) {
  std::vector<RunVersion> versions = DeclaredVersions(run);
  if (versions.empty()) return versions;
  for (const RunPod& member : run.pods) {
    RunVersion own = VersionOfPod(run, *member.pod);
    if (own.key.empty()) continue;
    auto version = std::ranges::find(versions, own.key, &RunVersion::key);
    if (version == versions.end()) version = versions.insert(version, std::move(own));
    ++version->pods;
    version->ready += ServesAsReady(member) ? 1 : 0;
    version->failing += member.health >= PodHealth::kCannotStart ? 1 : 0;
  }
  std::ranges::stable_sort(versions, std::greater(), &RunVersion::number);
  return versions;
}

}  // namespace

void WriteVersions(JsonWriter& json, const Run& run) {
  json.Key("versions").BeginArray();
  for (const RunVersion& version : VersionsOf(run)) {
    WriteUnixTime(json.BeginObject().Field("name", version.name), "created_at", version.created_at);
    json.Field("pods", version.pods).Field("ready", version.ready).Field("failing", version.failing).EndObject();
  }
  json.EndArray();
}

}  // namespace runlens
