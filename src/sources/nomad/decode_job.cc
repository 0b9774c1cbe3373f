#include <algorithm>

#include "base/secrets/secrets.h"
#include "base/text/strings.h"
#include "sources/nomad/decode.h"

namespace runlens {
namespace {

constexpr std::int64_t kMostInAGroup = 1'000'000;

bool IsGpuRequest(std::string_view device) {
  const std::vector<std::string_view> parts = Split(device, '/');
  return !parts.empty() && parts[parts.size() > 1 ? 1 : 0] == "gpu";
}

Container DecodeTask(const Json& task, std::vector<std::string>& devices) {
  Container container{.name = task["Name"].string(), .image = task["Config"]["image"].string()};
  const Json& lifecycle = task["Lifecycle"];
  if (lifecycle["Sidecar"].boolean()) {
    container.role = Container::Role::kSidecar;
  } else if (lifecycle.is_object()) {
    container.role = Container::Role::kInit;  // Or a step after the others: either way it is not meant to stay up.
  }
  const Json& resources = task["Resources"];
  container.requests[kNomadCpu] = resources["CPU"].integer();
  container.requests["memory"] = BytesOfMegabytes(resources["MemoryMB"]);
  container.limits["memory"] = std::max(container.requests["memory"], BytesOfMegabytes(resources["MemoryMaxMB"]));
  for (const Json& device : resources["Devices"].items()) {
    const std::int64_t count = std::clamp<std::int64_t>(device["Count"].integer(), 1, kMostInAGroup);
    devices.push_back(fmt::format("{} {}", count, device["Name"].string()));
    if (IsGpuRequest(device["Name"].string())) container.requests[kNomadGpus] += count;
  }
  return container;
}

bool HasHealthCheck(const Json& group_or_task) {
  // A deployment does not wait for a check that it is told to ignore.
  const auto counts = [](const Json& check) { return check["OnUpdate"].string() != "ignore"; };
  const auto is_checked = [&](const Json& service) { return std::ranges::any_of(service["Checks"].items(), counts); };
  return std::ranges::any_of(group_or_task["Services"].items(), is_checked) ||
         std::ranges::any_of(group_or_task["Tasks"].items(), HasHealthCheck);
}

void AddGroup(const Json& group, NomadJob& job) {
  auto spec = std::make_shared<PodSpec>();
  std::vector<std::string> devices;
  for (const Json& task : group["Tasks"].items()) {
    spec->containers.push_back(DecodeTask(task, devices));
    AddResources(spec->requests, spec->containers.back().requests);
  }
  const Text name = group["Name"].string();
  if (!devices.empty()) job.devices[name] = Join(devices, " and ");
  const auto count = static_cast<std::int32_t>(std::clamp<std::int64_t>(group["Count"].integer(), 0, kMostInAGroup));
  job.pod_sets.push_back({.name = name, .count = count, .spec = std::move(spec)});
  if (job.scheduler == "service" && group["Update"]["MaxParallel"].integer() > 0) job.uses_deployments = true;
  const std::string& judge = group["Update"]["HealthCheck"].string();
  if (judge == "manual" || (judge != "task_states" && HasHealthCheck(group))) job.checked_groups.push_back(name);
  const Json& retries = group["ReschedulePolicy"];
  job.retry_policies[name] = {retries["Attempts"].integer(), Duration(retries["Interval"].integer()),
                              retries["Unlimited"].boolean()};
}

// A summary has `true` where the whole job has a block.
bool IsPresent(const Json& block) { return block.is_object() || block.boolean(); }

SmallMap<std::int64_t> CountsOf(const Json& counts) {
  SmallMap<std::int64_t> map;
  for (const auto& [name, count] : counts.members()) map[name] = count.integer();
  return map;
}

// "MemoryMB" is "memory_mb" in a job file, and "Env[HOME]" is "env.HOME".
std::string AsInJobFile(std::string_view field) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  const std::string_view name = Before(field, "[");
  std::string words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_upper(name[i]) && !is_upper(name[i - 1])) words += '_';
    words += name[i];
  }
  const std::string_view key = Before(After(field, "["), "]");
  return ToLower(words) + (key.empty() || ParseInteger(key) ? "" : "." + std::string(key));
}

void AddChanges(const Json& diff, const std::string& place, std::vector<std::string>& changes) {
  const auto add = [&](const std::string& change) {
    if (std::ranges::count(changes, change) == 0) changes.push_back(change);
  };
  const auto differs = [](const Json& part) { return part["Type"].string() != "None"; };
  for (const Json& field : diff["Fields"].items()) {
    if (differs(field)) add(place + AsInJobFile(field["Name"].string()));
  }
  for (const Json& block : diff["Objects"].items()) {
    const std::string name = place + AsInJobFile(block["Name"].string());
    if (block["Type"].string() == "Edited") {
      AddChanges(block, name + ".", changes);
    } else if (differs(block)) {
      add(name);
    }
  }
  for (const std::string_view parts : {"TaskGroups", "Tasks"}) {
    for (const Json& part : diff[parts].items()) {
      const std::string name = place + part["Name"].string();
      if (part["Type"].string() == "Edited") {
        AddChanges(part, name + ".", changes);
      } else if (differs(part)) {
        add(fmt::format("{} ({})", name, part["Type"].string() == "Added" ? "added" : "removed"));
      }
    }
  }
}

}  // namespace

Amount BytesOfMegabytes(const Json& megabytes) {
  return SaturatingMultiply(std::max<Amount>(megabytes.integer(), 0), Amount{1} << 20U);
}

std::string MetaValue(const std::string& key, const Json& value) {
  const std::string name = key + "=";
  const std::string masked = MaskSecrets(name + value.string());
  return masked.starts_with(name) ? masked.substr(name.size()) : "***";
}

std::string JobUid(std::string_view ns, std::string_view job) { return fmt::format("{}/nomad/{}", ns, job); }

NomadJob DecodeJob(const Json& job) {
  NomadJob decoded;
  decoded.system = System::kNomad;
  decoded.group = "nomadproject.io";
  decoded.type = "Nomad";
  decoded.ns = job["Namespace"].string();
  decoded.name = job["ID"].string();
  decoded.uid = JobUid(decoded.ns, decoded.name);
  decoded.scheduler = job["Type"].string();
  decoded.parent = job["ParentID"].string();
  if (job["TaskGroups"].is_array()) decoded.version = job["Version"].integer();
  decoded.create_index = job["CreateIndex"].integer();
  decoded.modify_index = job["JobModifyIndex"].integer();
  decoded.created_at = decoded.submitted_at = TimeOfNanos(job["SubmitTime"]);
  decoded.is_stopped = job["Stop"].boolean();
  decoded.is_dead = job["Status"].string() == "dead";
  decoded.is_stable = job["Stable"].boolean();
  decoded.is_template = IsPresent(job["Periodic"]) || (IsPresent(job["ParameterizedJob"]) && decoded.parent.empty());
  // A dispatched job's meta is its arguments, which become env values.
  if (!Contains(decoded.name, "/dispatch-")) {
    for (const auto& [key, value] : job["Meta"].members()) decoded.labels[key] = MetaValue(key, value);
  }
  decoded.labels["nomad/type"] = decoded.scheduler;
  if (!decoded.parent.empty()) decoded.labels["nomad/parent"] = decoded.parent;
  for (const Json& group : job["TaskGroups"].items()) AddGroup(group, decoded);
  return decoded;
}

NomadDeployment DecodeDeployment(const Json& deployment) {
  NomadDeployment decoded{.id = deployment["ID"].string(),
                          .ns = deployment["Namespace"].string(),
                          .job = deployment["JobID"].string(),
                          .job_version = deployment["JobVersion"].integer(),
                          .job_create_index = deployment["JobCreateIndex"].integer(),
                          .create_index = deployment["CreateIndex"].integer(),
                          .status = deployment["Status"].string(),
                          .description = MaskSecrets(deployment["StatusDescription"].string())};
  bool canaries_are_healthy = true;
  bool promotes_itself = true;
  for (const auto& [name, group] : deployment["TaskGroups"].members()) {
    const std::int64_t canaries = group["DesiredCanaries"].integer();
    decoded.wanted += group["DesiredTotal"].integer();
    decoded.healthy += group["HealthyAllocs"].integer();
    decoded.canaries += canaries;
    if (canaries == 0 || group["Promoted"].boolean()) continue;
    decoded.has_unpromoted_canaries = true;
    canaries_are_healthy = canaries_are_healthy && group["HealthyAllocs"].integer() >= canaries;
    promotes_itself = promotes_itself && group["AutoPromote"].boolean();
  }
  decoded.awaits_promotion = decoded.status == "running" && canaries_are_healthy && !promotes_itself;
  return decoded;
}

NomadEvaluation DecodeEvaluation(const Json& evaluation) {
  NomadEvaluation decoded{.id = evaluation["ID"].string(),
                          .ns = evaluation["Namespace"].string(),
                          .job = evaluation["JobID"].string(),
                          .status = evaluation["Status"].string(),
                          .triggered_by = evaluation["TriggeredBy"].string(),
                          .create_index = evaluation["CreateIndex"].integer(),
                          .is_delayed = ParseRfc3339(evaluation["WaitUntil"].string()) > Time{}};
  for (const auto& [group, metrics] : evaluation["FailedTGAllocs"].members()) {
    NomadObstacle obstacle{.group = group,
                           .unplaced = metrics["CoalescedFailures"].integer() + 1,
                           .nodes_evaluated = metrics["NodesEvaluated"].integer(),
                           .filtered = CountsOf(metrics["ConstraintFiltered"]),
                           .exhausted = CountsOf(metrics["DimensionExhausted"])};
    for (const Json& quota : metrics["QuotaExhausted"].items()) obstacle.quotas.emplace_back(quota.string());
    decoded.obstacles.push_back(std::move(obstacle));
  }
  return decoded;
}

std::vector<std::string> ChangedFields(const Json& diff) {
  std::vector<std::string> changes;
  AddChanges(diff, "", changes);
  return changes;
}

}  // namespace runlens
