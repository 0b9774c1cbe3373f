#include "logs/naming_rules.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/text/strings.h"
#include "logs/name_shape.h"
#include "model/openrl.h"

namespace runlens {
namespace {

// The API server cuts a generated name's stem to this length and adds five characters, none of them a vowel.
constexpr std::size_t kMaxStem = 58;
constexpr std::size_t kRandomLength = 5;
constexpr std::string_view kRandomCharacters = "[bcdfghjklmnpqrstvwxz2456789]";
constexpr std::size_t kMaxIndexDigits = 5;
constexpr std::size_t kMaxRayPrefix = 50;

// An object that makes pods, or made them while it existed.
struct PodMaker {
  NameShape name;
  std::vector<Text> roles;
  // Of a Job.
  bool is_indexed = false;
  std::optional<std::int64_t> completions;
  std::int64_t first_rank = 0;
  std::string role;
};

NameShape RandomEnd() { return NameShape::Of(kRandomCharacters, kRandomLength, kRandomLength); }

std::vector<NameShape> Generated(const NameShape& stem) {
  std::vector<NameShape> names = stem.Cut(kMaxStem);
  for (NameShape& name : names) name = name + RandomEnd();
  return names;
}

void Doubt(PodNaming& naming, NamesKnown known) { naming.known = std::max(naming.known, known); }

void OfPod(const PodMaker& pod, PodNaming& naming) { naming.patterns.push_back({pod.name.Regex()}); }

void OfReplicas(const PodMaker& maker, PodNaming& naming) {
  for (const NameShape& name : Generated(maker.name + "-")) naming.patterns.push_back({name.Regex(), maker.role});
}

void OfJob(const PodMaker& job, PodNaming& naming) {
  if (!job.is_indexed) {
    OfReplicas(job, naming);
    return;
  }
  const std::int64_t last = std::max<std::int64_t>(job.completions.value_or(100'000) - 1, 0);
  const std::size_t most_digits = std::to_string(last).size();
  const auto add = [&](const NameShape& stem, std::string_view indexes) {
    const std::string index = fmt::format("({}{})", job.first_rank < 0 ? "?:" : "", indexes);
    naming.patterns.push_back(
        {fmt::format("{}-{}-{}", stem.Regex(), index, RandomEnd().Regex()), job.role, job.first_rank});
  };
  if (!job.completions && job.name.longest() + most_digits + 2 <= kMaxStem) {
    add(job.name, "[0-9]+");
    return;
  }
  for (std::size_t digits = 1; digits <= most_digits; ++digits) {
    // The Job's name gives way to the index.
    for (const NameShape& stem : job.name.Cut(kMaxStem - digits - 2)) {
      add(stem, digits == 1 ? fmt::format("[0-{}]", std::min<std::int64_t>(last, 9))
                            : fmt::format("[1-9][0-9]{{{}}}", digits - 1));
    }
  }
}

// Its ReplicaSets are named after a hash, whose digits are spelled in these ten characters.
void OfDeployment(const PodMaker& deployment, PodNaming& naming) {
  OfReplicas({deployment.name + "-" + NameShape::Of("[4-9bcdf]", 6, 10)}, naming);
}

void OfStatefulSet(const PodMaker& set, PodNaming& naming) {
  naming.patterns.push_back({set.name.Regex() + (set.first_rank < 0 ? "-[0-9]+" : "-([0-9]+)")});
}

void OfLeaderWorkerSet(const PodMaker& set, PodNaming& naming) {
  naming.patterns.push_back({set.name.Regex() + "-[0-9]+", "leader"});
  naming.patterns.push_back({set.name.Regex() + "-[0-9]+-[0-9]+", "worker"});
}

// Its Jobs are "<name>-<role>-<n>". Only in the first of each role is an index a rank, whatever their size.
void OfJobSet(const PodMaker& set, PodNaming& naming) {
  for (const Text& role : set.roles) {
    const NameShape start = set.name + "-" + role.view() + "-";
    const NameShape any_job = start + NameShape::Of("[0-9]", 1, kMaxIndexDigits);
    OfJob({.name = start + "0", .is_indexed = true, .role = role.str()}, naming);
    OfJob({.name = any_job, .is_indexed = true, .first_rank = -1, .role = role.str()}, naming);
    OfJob({.name = any_job, .role = role.str()}, naming);
  }
}

// Its JobSet has its name, and the roles of its runtime. These are those of the runtimes that Kubeflow ships.
void OfTrainJob(const PodMaker& job, PodNaming& naming) {
  OfJobSet({job.name, {"node", "launcher", "dataset-initializer", "model-initializer"}}, naming);
  Doubt(naming, NamesKnown::kUsual);
}

// A master takes rank 0, and the workers follow it.
void OfKubeflowJob(const PodMaker& job, PodNaming& naming) {
  const bool has_leader = std::ranges::any_of(job.roles, [](const Text& r) { return r == "master" || r == "chief"; });
  for (const Text& role : job.roles) {
    naming.patterns.push_back(
        {(job.name + "-" + role.view()).Regex() + "-([0-9]+)", role.str(), has_leader && role == "worker" ? 1 : 0});
  }
}

// The launcher is a pod in kubeflow.org/v1, and a Job in v2beta1.
void OfMpiJob(const PodMaker& job, PodNaming& naming) {
  naming.patterns.push_back({job.name.Regex() + "-worker-[0-9]+", "worker"});
  naming.patterns.push_back({job.name.Regex() + "-launcher", "launcher"});
  OfJob({.name = job.name + "-launcher", .role = "launcher"}, naming);
}

void AddRayHead(const NameShape& cluster, PodNaming& naming) {
  for (const NameShape& prefix : cluster.Cut(kMaxRayPrefix)) {
    naming.patterns.push_back({fmt::format("{}-head(?:-{})?", prefix.Regex(), RandomEnd().Regex()), "head"});
  }
}

void AddRayWorkers(const NameShape& cluster, const NameShape& group, PodNaming& naming) {
  for (const NameShape& prefix : (cluster + "-" + group).Cut(kMaxRayPrefix)) {
    naming.patterns.push_back({(prefix + "-worker-" + RandomEnd()).Regex(), "worker"});
  }
  // Before KubeRay 1.2 the group came last, and a long name lost its start, which leaves too little to go by.
  const NameShape old_stem = cluster + "-worker-" + group + "-";
  naming.patterns.push_back({(old_stem + RandomEnd()).Regex(), "worker"});
  if (old_stem.longest() > kMaxRayPrefix) Doubt(naming, NamesKnown::kUsual);
}

void OfRayCluster(const PodMaker& cluster, PodNaming& naming) {
  AddRayHead(cluster.name, naming);
  for (std::size_t i = 1; i < cluster.roles.size(); ++i) AddRayWorkers(cluster.name, cluster.roles[i].view(), naming);
}

// Each attempt has a cluster of its own: "<name>-<random>", or before KubeRay 1.4 "<name>-raycluster-<random>".
void OfRayService(const PodMaker& service, PodNaming& naming) {
  for (const char* infix : {"-", "-raycluster-"}) {
    AddRayHead(service.name + infix + RandomEnd(), naming);
    AddRayWorkers(service.name + infix + RandomEnd(), NameShape::Anything(), naming);
  }
}

// A Job of its own name submits it, and prints the driver's log.
void OfRayJob(const PodMaker& job, PodNaming& naming) {
  OfRayService(job, naming);
  OfJob({job.name}, naming);
}

// "<name>-<template>-<hash of the step>". Argo's limit of 253 characters is out of reach.
void OfWorkflow(const PodMaker& workflow, PodNaming& naming) {
  naming.patterns.push_back({workflow.name.Regex() + "(?:(?:-[a-z0-9-]+)?-[0-9]{6,10}(?:-agent)?)?"});
}

// Its components are its children.
void OfAppWrapper(const PodMaker& /*wrapper*/, PodNaming& naming) { Doubt(naming, NamesKnown::kSome); }

struct NamingRule {
  std::string_view group;
  std::string_view kind;
  void (*add)(const PodMaker& maker, PodNaming& naming);
};

constexpr NamingRule kNamingRules[] = {
    {"", "Pod", OfPod},
    {"", "ReplicationController", OfReplicas},
    {"batch", "Job", OfJob},
    {"apps", "Deployment", OfDeployment},
    {"apps", "ReplicaSet", OfReplicas},
    {"apps", "DaemonSet", OfReplicas},
    {"apps", "StatefulSet", OfStatefulSet},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", OfLeaderWorkerSet},
    {"jobset.x-k8s.io", "JobSet", OfJobSet},
    {"trainer.kubeflow.org", "TrainJob", OfTrainJob},
    {"kubeflow.org", "PyTorchJob", OfKubeflowJob},
    {"kubeflow.org", "TFJob", OfKubeflowJob},
    {"kubeflow.org", "XGBoostJob", OfKubeflowJob},
    {"kubeflow.org", "PaddleJob", OfKubeflowJob},
    {"kubeflow.org", "JAXJob", OfKubeflowJob},
    {"kubeflow.org", "MPIJob", OfMpiJob},
    {"ray.io", "RayCluster", OfRayCluster},
    {"ray.io", "RayService", OfRayService},
    {"ray.io", "RayJob", OfRayJob},
    {"workload.codeflare.dev", "AppWrapper", OfAppWrapper},
    {"argoproj.io", "Workflow", OfWorkflow},
};

const NamingRule* FindNamingRule(std::string_view group, std::string_view kind) {
  const auto* rule =
      std::ranges::find_if(kNamingRules, [&](const NamingRule& row) { return row.kind == kind && row.group == group; });
  return rule == std::end(kNamingRules) ? nullptr : rule;
}

bool IsIndexed(const Owner& job, const Run& run) {
  return job.is_indexed || std::ranges::any_of(run.pods, [&](const RunPod& member) {
           const OwnerRef* owner = member.pod->owner();
           return owner != nullptr && owner->uid == job.uid &&
                  !member.pod->AnnotationOrLabel("batch.kubernetes.io/job-completion-index").empty();
         });
}

// The rank of its index 0, or -1 if its indexes are no ranks.
std::int64_t FirstRankOf(const Owner& owner, const Run& run) {
  const OwnerRef* parent = owner.owner();
  if (owner.type == "StatefulSet") return owner.uid == run.uid || run.kind == "AppWrapper" ? 0 : -1;
  if (parent == nullptr || parent->kind != "JobSet") return 0;
  const std::string_view name = owner.name;
  const std::optional<std::int64_t> place = ParseInteger(name.substr(name.rfind('-') + 1));
  return place && *place < 100'000 ? *place * owner.completions.value_or(1) : -1;
}

void AddChild(const ChildTemplate& child, PodNaming& naming) {
  const NamingRule* rule = FindNamingRule(child.group, child.type);
  if (rule == nullptr || (child.name.empty() && child.generate_name.empty())) {
    // A Service or a ConfigMap makes no pods. What an unknown kind does is not known.
    if (!child.group.empty()) Doubt(naming, child.roles.empty() ? NamesKnown::kUsual : NamesKnown::kSome);
    return;
  }
  for (const NameShape& name :
       child.name.empty() ? Generated(child.generate_name.view()) : std::vector<NameShape>{child.name.view()}) {
    rule->add({name, child.roles, child.is_indexed}, naming);
  }
}

void AddOwner(const Owner& owner, const Run& run, PodNaming& naming) {
  for (const ChildTemplate& child : owner.children) AddChild(child, naming);
  if (!owner.children.empty()) return;
  const NamingRule* rule = FindNamingRule(owner.group, owner.type);
  if (rule == nullptr) {
    Doubt(naming, NamesKnown::kSome);
    return;
  }
  PodMaker maker{.name = owner.name.view(),
                 .is_indexed = owner.type == "Job" && IsIndexed(owner, run),
                 .completions = owner.completions,
                 .first_rank = FirstRankOf(owner, run)};
  for (const PodSet& set : owner.pod_sets) maker.roles.push_back(set.name);
  rule->add(maker, naming);
}

// Where no rule is known, a pod that is named after its run shows how the others were: "train-worker-<n>".
void AddLikeNames(const Run& run, PodNaming& naming) {
  const std::string start = run.name.str() + "-";
  for (const RunPod& member : run.pods) {
    const std::string_view name = member.pod->name;
    const OwnerRef* owner = member.pod->owner();
    const bool has_rule =
        owner != nullptr && owner->uid != run.uid && FindNamingRule(owner->group(), owner->kind) != nullptr;
    if (has_rule || !name.starts_with(start) || (owner == nullptr && run.kind != "PodGroup")) continue;
    const std::size_t random = HasRandomEnd(name) && name.size() >= start.size() + kRandomLength ? kRandomLength : 0;
    std::vector<std::string> words;
    for (const std::string_view word : Split(name.substr(start.size(), name.size() - start.size() - random), '-')) {
      words.push_back(ParseInteger(word) ? "[0-9]+" : QuoteRegex(word));
    }
    naming.patterns.push_back(
        {QuoteRegex(start) + Join(words, "-") + (random > 0 ? RandomEnd().Regex() : ""), member.role.str()});
  }
}

// The Workload of a pod group names its pods as its owners, also for a while after they are deleted.
void AddOwnersOfWorkloads(const Run& run, PodNaming& naming) {
  for (const WorkloadPtr& workload : run.workloads) {
    for (const OwnerRef& owner : workload->owners) {
      const auto is_it = [&](const RunPod& member) { return member.pod->name == owner.name; };
      if (owner.kind == "Pod" && std::ranges::none_of(run.pods, is_it)) OfPod({owner.name.view()}, naming);
    }
  }
}

// "orw-lora-<owner>-<n>-<role>" and "orw-fft-<owner>-<role>[-<n>]"
std::vector<PodNamePattern> OfOpenRlRun(const Run& run) {
  const OpenRlRecord* record = RecordOf(run);
  const Text& owner = record == nullptr ? run.name : record->owner_id;
  const std::string start =
      fmt::format("orw-{}-{}-", record == nullptr ? "(?:lora|fft)" : record->training_kind(), QuoteRegex(owner));
  // An owner that is a model's plain name, such as "qwen3", starts the names of those of "qwen3-8b" too.
  const bool starts_no_other = IsUuid(owner) || (record != nullptr && owner != record->runtime);
  std::vector<PodNamePattern> patterns;
  for (const char* role : {"trainer", "sampler"}) {
    patterns.push_back(
        {fmt::format("{}{}{}(?:-[0-9]+)?", start, starts_no_other ? "(?:[0-9]+-)?" : "[0-9]+-", role), role});
  }
  if (starts_no_other) patterns.push_back({start + ".*"});
  return patterns;
}

}  // namespace

PodNaming NamingOf(const Run& run) {
  if (run.kind == kOpenRlKind) return {OfOpenRlRun(run)};
  PodNaming naming;
  // A bare pod is all there is, unless it makes pods itself, as a Spark driver does.
  const bool is_alone = As<Pod>(run.root.get()) != nullptr && run.owners.empty() && run.pods.size() == 1;
  if (is_alone && run.labels().Get("spark-role") != "driver") return naming;
  for (const OwnerPtr& owner : run.owners) AddOwner(*owner, run, naming);
  if (std::ranges::count(run.owners, run.uid, &Owner::uid) == 0) naming.known = NamesKnown::kSome;
  if (naming.known == NamesKnown::kSome) {
    AddLikeNames(run, naming);
    AddOwnersOfWorkloads(run, naming);
  }
  std::set<std::string> seen;
  std::erase_if(naming.patterns, [&](const PodNamePattern& pattern) { return !seen.insert(pattern.regex).second; });
  return naming;
}

bool HasRandomEnd(std::string_view pod) {
  if (pod.size() <= kRandomLength) return false;
  const std::size_t stem = pod.size() - kRandomLength;
  return (pod[stem - 1] == '-' || stem == kMaxStem) &&
         pod.find_first_not_of(kRandomCharacters, stem) == std::string_view::npos;
}

}  // namespace runlens
