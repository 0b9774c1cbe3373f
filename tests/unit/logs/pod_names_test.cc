#include "logs/pod_names.h"

#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "logs/archives/entry_matcher.h"

namespace runlens {
namespace {

// `type` is "<kind>.<group>".
RunPtr RunOf(std::string_view type, const std::string& name, std::int32_t indexes = 0) {
  const std::string_view kind = Before(type, ".");
  auto owner = std::make_shared<Owner>();
  owner->type = kind;
  owner->group = After(type, ".");
  owner->name = owner->uid = name;
  owner->pod_sets = {{.name = "worker"}};
  owner->is_indexed = indexes > 0;
  owner->completions = indexes;
  return std::make_shared<runlens::Run>(
      runlens::Run{.ns = "team", .kind = kind, .name = name, .uid = name, .owners = {owner}, .created_at = Time(100s)});
}

LogOriginPtr Match(const LogQuery& query, const std::string& pod, const char* job_uid = "") {
  return EntryMatcher(query).OriginOf({.time = Time(200s), .origin = {"team", pod, "main"}, .job_uid = job_uid});
}

TEST(SelectorOfRun, KnowsTheNamesOfDeletedPods) {
  const std::string longest(63, 'a');
  const struct {
    RunPtr run;
    std::string pod;
    bool want;
  } cases[] = {
      {RunOf("Job.batch", "finetune"), "finetune-x2b9k", true},
      {RunOf("Job.batch", "finetune"), "finetune-1-x2b9k", false},
      {RunOf("Job.batch", "finetune"), "finetune-debug", false},
      {RunOf("Job.batch", "finetune"), "my-finetune-x2b9k", false},
      {RunOf("Job.batch", "a.b"), "a-b-x2b9k", false},
      {RunOf("Job.batch", longest), longest.substr(0, 58) + "x2b9k", true},
      {RunOf("Job.batch", "finetune", 4), "finetune-3-x2b9k", true},
      {RunOf("Job.batch", "finetune", 4), "finetune-4-x2b9k", false},
      {RunOf("Job.batch", "finetune", 4), "finetune-1-0-x2b9k", false},
      {RunOf("Job.batch", longest, 20), longest.substr(0, 54) + "-12-x2b9k", true},
      {RunOf("Job.batch.volcano.sh", "finetune"), "finetune-x2b9k", false},
      {RunOf("Deployment.apps", "web"), "web-56779fb7c4-7c4tk", true},
      {RunOf("Deployment.apps", "web"), "web-canary-56779fb7c4-7c4tk", false},
      {RunOf("StatefulSet.apps", "db"), "db-12", true},
      {RunOf("StatefulSet.apps", "db"), "db-1-0", false},
      {RunOf("JobSet.jobset.x-k8s.io", "big"), "big-worker-0-3-x2b9k", true},
      {RunOf("PyTorchJob.kubeflow.org", "sft"), "sft-worker-2", true},
      {RunOf("PyTorchJob.kubeflow.org", "sft"), "sft-2-worker-2", false},
      {RunOf("RayJob.ray.io", "tune"), "tune-6z8c9-gpu-worker-7w8r9", true},
      {RunOf("Workflow.argoproj.io", "etl"), "etl-load-2841957301", true},
  };
  for (const auto& c : cases) EXPECT_EQ(Match({SelectorOfRun(*c.run, {})}, c.pod) != nullptr, c.want) << c.pod;
}

TEST(SelectorOfRun, LeavesOutANameThatFitsTwoRunsUnlessALabelDecides) {
  const LogQuery query{SelectorOfRun(*RunOf("Job.batch", "finetune", 4), {RunOf("Job.batch", "finetune-1")})};
  EXPECT_EQ(Match(query, "finetune-2-x2b9k")->rank, 2);
  EXPECT_EQ(Match(query, "finetune-1-x2b9k"), nullptr);
  EXPECT_NE(Match(query, "finetune-1-x2b9k", "finetune"), nullptr);
  EXPECT_EQ(Match(query, "finetune-2-x2b9k", "an earlier finetune"), nullptr);
}

}  // namespace
}  // namespace runlens
