#include "logs/naming_rules.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>

#include "base/text/strings.h"
#include "kinds/name_shape.h"
#include "kinds/run_kind.h"
#include "model/openrl.h"

namespace runlens {
namespace {

bool IsIndexed(const Owner& job, const Run& run) {
  return job.is_indexed || std::ranges::any_of(run.pods, [&](const RunPod& member) {
           const OwnerRef* owner = member.pod->owner();
           return owner != nullptr && owner->uid == job.uid &&
                  !member.pod->AnnotationOrLabel(kCompletionIndexKey).empty();
         });
}

// The rank of its index 0, or -1 if its indexes are no ranks.
std::int64_t FirstRankOf(const Owner& owner, const Run& run) {
  const OwnerRef* parent = owner.owner();
  if (KindOf(owner).starts_pods_in_order) return owner.uid == run.uid || run.kind == "AppWrapper" ? 0 : -1;
  if (parent == nullptr || parent->kind != "JobSet") return 0;
  const std::string_view name = owner.name;
  const std::optional<std::int64_t> place = ParseInteger(name.substr(name.rfind('-') + 1));
  return place && *place < 100'000 ? *place * owner.completions.value_or(1) : -1;
}

void AddChild(const ChildTemplate& child, PodNaming& naming) {
  const auto rule = KindOf(child.group, child.type).name_pods;
  if (rule == nullptr || (child.name.empty() && child.generate_name.empty())) {
    // A Service or a ConfigMap makes no pods. What an unknown kind does is not known.
    if (!child.group.empty()) KnowAtBest(naming, child.roles.empty() ? NamesKnown::kUsual : NamesKnown::kSome);
    return;
  }
  for (const NameShape& name :
       child.name.empty() ? Generated(child.generate_name.view()) : std::vector<NameShape>{child.name.view()}) {
    rule({name, child.roles, child.is_indexed}, naming);
  }
}

void AddOwner(const Owner& owner, const Run& run, PodNaming& naming) {
  for (const ChildTemplate& child : owner.children) AddChild(child, naming);
  if (!owner.children.empty()) return;
  const auto rule = KindOf(owner).name_pods;
  if (rule == nullptr) {
    KnowAtBest(naming, NamesKnown::kSome);
    return;
  }
  PodMaker maker{.name = owner.name.view(),
                 .is_indexed = IsIndexed(owner, run),
                 .completions = owner.completions,
                 .first_rank = FirstRankOf(owner, run)};
  for (const PodSet& set : owner.pod_sets) maker.roles.push_back(set.name);
  rule(maker, naming);
}

// Where no rule is known, a pod that is named after its run shows how the others were: "train-worker-<n>".
void AddLikeNames(const Run& run, PodNaming& naming) {
  const std::string start = run.name.str() + "-";
  for (const RunPod& member : run.pods) {
    const std::string_view name = member.pod->name;
    const OwnerRef* owner = member.pod->owner();
    const bool has_rule = owner != nullptr && owner->uid != run.uid && KindOf(*owner).name_pods != nullptr;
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
