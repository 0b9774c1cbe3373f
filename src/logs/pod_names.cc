#include "logs/pod_names.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "model/openrl.h"

namespace runlens {
namespace {

using Patterns = std::vector<PodNamePattern>;

// The API server cuts a generated name's stem to this length and adds five characters, none of them a vowel.
constexpr std::size_t kMaxStem = 58;
constexpr std::string_view kRandomEnd = "[bcdfghjklmnpqrstvwxz2456789]{5}";

std::string Generated(std::string_view stem) { return QuoteRegex(stem.substr(0, kMaxStem)).append(kRandomEnd); }

bool IsIndexed(const Owner& job, const Run& run) {
  return job.is_indexed || std::ranges::any_of(run.pods, [&](const RunPod& member) {
           const OwnerRef* owner = member.pod->owner();
           return owner != nullptr && owner->uid == job.uid &&
                  !member.pod->AnnotationOrLabel("batch.kubernetes.io/job-completion-index").empty();
         });
}

// The indexes below `count` that have this many digits.
std::string Indexes(std::int64_t count, std::size_t digits) {
  if (digits == 1) return fmt::format("[0-{}]", std::clamp<std::int64_t>(count - 1, 0, 9));
  return fmt::format("[1-9][0-9]{{{}}}", digits - 1);
}

Patterns OfJob(const Owner& job, const Run& run) {
  if (!IsIndexed(job, run)) return {{Generated(job.name.str() + "-")}};
  const std::int64_t count = job.completions.value_or(100'000);
  // Below another owner, an index is not yet a rank.
  const std::string_view group = job.uid == run.uid ? "(" : "(?:";
  Patterns patterns;
  for (std::size_t digits = 1; digits <= std::to_string(std::max<std::int64_t>(count - 1, 0)).size(); ++digits) {
    // The Job's name gives way to the index.
    const std::string stem = QuoteRegex(job.name.view().substr(0, kMaxStem - digits - 2));
    patterns.push_back({fmt::format("{}-{}{})-{}", stem, group, Indexes(count, digits), kRandomEnd)});
  }
  return patterns;
}

Patterns OfReplicas(const Owner& owner, const Run& /*run*/) { return {{Generated(owner.name.str() + "-")}}; }

// Its ReplicaSets can be gone too. They are named after a hash, whose digits are spelled in these ten characters.
Patterns OfDeployment(const Owner& owner, const Run& /*run*/) {
  return {{fmt::format("{}-[4-9bcdf]{{6,10}}-{}", QuoteRegex(owner.name), kRandomEnd)}};
}

Patterns OfStatefulSet(const Owner& owner, const Run& run) {
  return {{QuoteRegex(owner.name) + (owner.uid == run.uid ? "-([0-9]+)" : "-[0-9]+")}};
}

Patterns OfLeaderWorkerSet(const Owner& owner, const Run& /*run*/) {
  return {{QuoteRegex(owner.name) + "-[0-9]+", "leader"}, {QuoteRegex(owner.name) + "-[0-9]+-[0-9]+", "worker"}};
}

// "<name>-<role><rest>" for each role that the owner declares.
Patterns ByRole(const Owner& owner, std::string_view rest) {
  Patterns patterns;
  for (const PodSet& set : owner.pod_sets) {
    patterns.push_back({QuoteRegex(fmt::format("{}-{}", owner.name, set.name)).append(rest), set.name.str()});
  }
  return patterns;
}

Patterns OfJobSet(const Owner& owner, const Run& /*run*/) {
  return ByRole(owner, fmt::format("-[0-9]+(?:-[0-9]+)?-{}", kRandomEnd));
}

Patterns OfKubeflowJob(const Owner& owner, const Run& /*run*/) { return ByRole(owner, "(?:-[0-9]+)?"); }

Patterns OfRayCluster(const Owner& owner, const Run& /*run*/) {
  const std::string name = QuoteRegex(owner.name);
  return {{fmt::format("{}-head(?:-{})?", name, kRandomEnd), "head"},
          {fmt::format("{}-[a-z0-9-]+-worker-{}", name, kRandomEnd), "worker"}};
}

// Its cluster, "<name>-[raycluster-]<random>", is often deleted when the job ends.
Patterns OfRayJob(const Owner& owner, const Run& /*run*/) {
  const std::string cluster = fmt::format("{}-(?:raycluster-)?{}", QuoteRegex(owner.name), kRandomEnd);
  return {{fmt::format("{}-head(?:-{})?", cluster, kRandomEnd), "head"},
          {fmt::format("{}-[a-z0-9-]+-worker-{}", cluster, kRandomEnd), "worker"}};
}

// "<name>-<template>-<hash of the step>"
Patterns OfWorkflow(const Owner& owner, const Run& /*run*/) {
  return {{QuoteRegex(owner.name) + "(?:(?:-[a-z0-9-]+)?-[0-9]{6,10})?"}};
}

struct NamingRule {
  std::string_view kind;
  Patterns (*patterns)(const Owner& owner, const Run& run);
};

constexpr NamingRule kNamingRules[] = {
    {"Job", OfJob},
    {"Deployment", OfDeployment},
    {"ReplicaSet", OfReplicas},
    {"DaemonSet", OfReplicas},
    {"StatefulSet", OfStatefulSet},
    {"LeaderWorkerSet", OfLeaderWorkerSet},
    {"JobSet", OfJobSet},
    {"PyTorchJob", OfKubeflowJob},
    {"TFJob", OfKubeflowJob},
    {"XGBoostJob", OfKubeflowJob},
    {"PaddleJob", OfKubeflowJob},
    {"JAXJob", OfKubeflowJob},
    {"MPIJob", OfKubeflowJob},
    {"RayCluster", OfRayCluster},
    {"RayJob", OfRayJob},
    {"Workflow", OfWorkflow},
};

// "orw-lora-<owner>-<n>-<role>" and "orw-fft-<owner>-<role>[-<n>]"
Patterns OfOpenRlRun(const Run& run) {
  const OpenRlRecord* record = RecordOf(run);
  const Text& owner = record == nullptr ? run.name : record->owner_id;
  const std::string start =
      fmt::format("orw-{}-{}-", record == nullptr ? "(?:lora|fft)" : record->training_kind(), QuoteRegex(owner));
  // An owner that is a model's plain name, such as "qwen3", starts the names of those of "qwen3-8b" too.
  const bool starts_no_other = IsUuid(owner) || (record != nullptr && owner != record->runtime);
  Patterns patterns;
  for (const char* role : {"trainer", "sampler"}) {
    patterns.push_back(
        {fmt::format("{}{}{}(?:-[0-9]+)?", start, starts_no_other ? "(?:[0-9]+-)?" : "[0-9]+-", role), role});
  }
  if (starts_no_other) patterns.push_back({start + ".*"});
  return patterns;
}

Patterns PatternsOf(const Run& run) {
  if (run.kind == kOpenRlKind) return OfOpenRlRun(run);
  Patterns patterns;
  for (const OwnerPtr& owner : run.owners) {
    const auto* rule = std::ranges::find(kNamingRules, owner->type.view(), &NamingRule::kind);
    if (rule != std::end(kNamingRules)) std::ranges::move(rule->patterns(*owner, run), std::back_inserter(patterns));
  }
  return patterns;
}

Time StartOf(const Run& run) {
  Time start = run.created_at;
  for (const RunPod& member : run.pods) {
    // An adopted pod is older than its owner.
    if (IsSet(member.pod->created_at)) start = std::min(start, member.pod->created_at);
  }
  return start;
}

}  // namespace

LogSelector SelectorOfRun(const Run& run, const std::vector<RunPtr>& neighbours) {
  LogSelector selector{.ns = run.ns.str(), .pods = run.pods, .patterns = PatternsOf(run), .not_before = StartOf(run)};
  if (run.kind == "Job") selector.job_uid = run.uid.str();
  // Shared workers go on to print for others.
  if (const OpenRlRecord* record = RecordOf(run);
      record != nullptr && !record->claims_workers() && IsSet(run.completed_at)) {
    selector.not_after = run.completed_at + 1min;
  }
  for (const RunPtr& other : neighbours) {
    for (const RunPod& member : other->pods) selector.foreign_pods.push_back(member.pod->name.str());
    std::ranges::move(PatternsOf(*other), std::back_inserter(selector.foreign_patterns));
  }
  return selector;
}

bool HasSimilarName(std::string_view a, std::string_view b) {
  constexpr std::size_t kNeverCut = 50;
  const std::size_t shared = std::min({a.size(), b.size(), kNeverCut});
  return a.substr(0, shared) == b.substr(0, shared);
}

bool IsOwnPod(const LogSelector& selector, const std::string& name) {
  if (std::ranges::any_of(selector.pods, [&](const RunPod& member) { return member.pod->name == name; })) return true;
  const auto matches = [&](const PodNamePattern& pattern) { return RE2::FullMatch(name, pattern.regex); };
  return std::ranges::any_of(selector.patterns, matches) && std::ranges::count(selector.foreign_pods, name) == 0;
}

std::string QuoteRegex(std::string_view text) {
  std::string regex;
  for (const char c : text) {
    if (c == '.') {
      regex += "[.]";
    } else {
      if (Contains(R"(\+*?()|[]{}^$)", std::string_view(&c, 1))) regex += '\\';
      regex += c;
    }
  }
  return regex;
}

std::string RegexOfReadable(const LogSelector& selector) {
  if (!selector.readable) return ".+";
  std::vector<std::string> names;
  for (const std::string& ns : *selector.readable) names.push_back(QuoteRegex(ns));
  return Join(names, "|");
}

}  // namespace runlens
