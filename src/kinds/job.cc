#include <fmt/core.h>
#include <algorithm>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "kinds/common.h"
#include "kinds/families.h"

namespace runlens {

namespace {

constexpr std::string_view kMinParallelism = "kueue.x-k8s.io/job-min-parallelism";

std::optional<std::int32_t> MinParallelism(const Object& job) {
  const auto fewest = ParseInteger(job.annotations.Get(kMinParallelism));
  return fewest ? std::optional(ToInt32(*fewest)) : std::nullopt;
}

bool FinishJob(OwnerDraft& job, Reading& reading) {
  job.completions = job.main.completions;
  job.is_indexed = job.completion_mode == "Indexed";
  for (const FailureRuleDraft& rule : job.failure_rules) {
    const bool is_about_disruption = std::ranges::count(rule.pod_conditions, Text("DisruptionTarget")) > 0;
    if (is_about_disruption && job.on_disruption.empty()) job.on_disruption = rule.action;
  }
  FinishMain(job, reading);
  job.pod_sets.front().min_count = MinParallelism(job);
  return true;
}

ObjectSchema JobSchema() {
  const auto status = Fields<OwnerDraft>(Conditions(1),                                    //
                                         Read<&Owner::started_at>("startTime", 2),         //
                                         Read<&Owner::completed_at>("completionTime", 3),  //
                                         Read<&Owner::active>("active", 4),                //
                                         Read<&Owner::succeeded>("succeeded", 5),          //
                                         Read<&Owner::failed>("failed", 6),                //
                                         Read<&Owner::ready>("ready", 9));
  const auto rule = Fields<FailureRuleDraft>(
      Read<&FailureRuleDraft::action>("action", 1),
      Nest<&FailureRuleDraft::pod_conditions>("onPodConditions", 3, Fields<Text>(Read("type", 1))));
  const auto retries = Fields<OwnerDraft>(
      Nest("podFailurePolicy", 11, Fields<OwnerDraft>(Nest<&OwnerDraft::failure_rules>("rules", 1, rule))),
      Read<&Owner::backoff_limit_per_index>("backoffLimitPerIndex", 12));
  return OwnerSchema<FinishJob>(JobSpecFields() + retries, status);
}

ManifestForm JobManifest() {
  return {InSpec(JobSpecFields()), [](OwnerDraft& job, RunManifest& manifest, Reading& reading) {
            AddPodSet(job.main, manifest, reading);
            PodSet& set = manifest.pod_sets.front().set;
            const std::int32_t fewest = MinParallelism(job).value_or(0);
            if (fewest > 0 && fewest < set.count) {
              set.min_count = fewest;
            } else if (job.annotations.Has(kMinParallelism)) {
              manifest.kueue_refuses = "a job-min-parallelism that is not above zero and below the number of pods";
            }
          }};
}

constexpr std::int32_t kDefaultBackoffLimit = 6;

// Empty if it can afford to lose `pods`.
std::string WhyJobWouldFail(const Owner& job, std::span<const Pod* const> pods) {
  if (job.on_disruption == "Ignore") return "";
  if (job.on_disruption.view().starts_with("Fail")) {
    return fmt::format("the failure policy of Job {} says {}", job.name, job.on_disruption);
  }
  if (const std::optional<std::int32_t> limit = job.backoff_limit_per_index) {
    const auto has_no_retry = [&](const Pod* pod) {
      return ParseInteger(pod->annotations.Get("batch.kubernetes.io/job-index-failure-count")).value_or(0) >= *limit;
    };
    if (std::ranges::none_of(pods, has_no_retry)) return "";
    return fmt::format("an index would exceed the backoffLimitPerIndex of {}", *limit);
  }
  const std::int64_t failures = job.failed + std::ssize(pods);
  const std::int32_t limit = job.backoff_limit.value_or(kDefaultBackoffLimit);
  if (failures <= limit) return "";
  return fmt::format("evictions count as failures: {} would exceed its backoffLimit of {}",
                     Count(failures, "failed pod"), limit);
}

AfterEviction AfterEvictionFromJob(const Eviction& eviction) {
  if (eviction.owner == nullptr)
    return {AfterEviction::Outcome::kUnknown, fmt::format("Job {} was not read", eviction.pods.front()->owner()->name)};
  std::string reason = WhyJobWouldFail(*eviction.owner, eviction.pods);
  if (reason.empty()) return {};
  if (eviction.run.uid != eviction.owner->uid) reason += fmt::format("; the {} may then restart it", eviction.run.kind);
  return {AfterEviction::Outcome::kFails, reason};
}

}  // namespace

std::vector<RunKind> JobKinds() {
  return {{.group = "batch",
           .name = "Job",
           .plural = "jobs",
           .versions = {"v1"},
           .schema = JobSchema,
           .is_built_in = true,
           .manifest = JobManifest,
           .wants = Wants::kCompletions,
           .ending = ByCondition,
           .after_eviction = AfterEvictionFromJob,
           .name_pods = OfJob}};
}

}  // namespace runlens
