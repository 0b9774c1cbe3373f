#include "fit/changes.h"
#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"

namespace runlens {

namespace {

// Of each kind, where they are tried one by one.
constexpr std::size_t kMostTries = 8;

Amount RequestIn(const Container& container, const Text& resource) {
  return container.requests.Has(resource) ? container.requests.Get(resource) : container.limits.Get(resource);
}

// Amounts that a person would write.
Amount StepOf(const Text& resource, Amount amount) {
  constexpr Amount kGibibyte = Amount{1} << 30U;
  if (resource == "cpu") return amount >= 8000 ? 1000 : 50;
  if (IsByteResource(resource)) return amount >= 8 * kGibibyte ? kGibibyte : kGibibyte / 16;
  return 1;
}

void EditSpecs(RunManifest& manifest, const std::function<void(PodSpec&)>& edit) {
  for (PodTemplate& pods : manifest.pod_sets) {
    PodSpec spec = *pods.set.spec;
    edit(spec);
    pods.set.spec = std::make_shared<PodSpec>(std::move(spec));
  }
}

class ChangeFinder {
 public:
  ChangeFinder(const RunManifest& manifest, const Assessment& assessment, const Rehearsal& before)
      : manifest_(&manifest), assessment_(&assessment), before_(&before), run_(RunOfManifest(manifest)) {}

  std::vector<ManifestChange> Find() && {
    const Text& resource = assessment_->obstacle->resource;
    TryOtherQueues();
    TryTolerations();
    TryWithoutSelectors();
    const std::size_t set = HungriestSet(resource);
    if (!resource.empty() && IsAccelerator(resource)) TrySplitting(set, resource);
    TryFewerPods(set);
    if (!resource.empty()) TrySmallerPods(set, resource);
    TryHigherPriority();
    return std::move(changes_);
  }

 private:
  using Kind = ManifestChange::Kind;

  const Destination& destination() const { return before_->destination(); }

  // Nothing unless it would surely start.
  std::optional<Assessment> Try(const RunManifest& changed) const {
    Assessment tried = Rehearsal(*before_).Submit(changed);
    return tried.outcome() <= FitOutcome::kPreempts ? std::optional(std::move(tried)) : std::nullopt;
  }

  bool Offer(Kind kind, const RunManifest& changed, const Phrase& what) {
    const std::optional<Assessment> tried = Try(changed);
    if (!tried) return false;
    const Phrase price =
        tried->victims.empty() ? "" : Say(", which would preempt {}", NameVictims(*tried, run_, *before_));
    changes_.push_back({kind, tried->outcome(), Say("{}{}.", what, price)});
    return true;
  }

  // The largest of 1 to `most` with which it would start, or zero.
  std::int64_t Largest(std::int64_t most, const std::function<RunManifest(std::int64_t)>& with) const {
    if (most < 1 || !Try(with(1))) return 0;
    std::int64_t good = 1;
    while (good < most) {
      const std::int64_t middle = most - ((most - good) / 2);
      if (Try(with(middle))) {
        good = middle;
      } else {
        most = middle - 1;
      }
    }
    return good;
  }

  std::size_t HungriestSet(const Text& resource) const {
    const auto hunger = [&](const PodTemplate& pods) {
      Amount each = 0;
      for (const Container& container : pods.containers) each = SaturatingAdd(each, RequestIn(container, resource));
      return std::pair(SaturatingMultiply(each, pods.set.count), pods.set.count);
    };
    return static_cast<std::size_t>(std::ranges::max_element(manifest_->pod_sets, {}, hunger) -
                                    manifest_->pod_sets.begin());
  }

  std::string PodsOf(std::size_t set) const {
    return manifest_->pod_sets.size() > 1 ? manifest_->pod_sets[set].set.name.str() + " pod" : "pod";
  }

  // What the container of `set` that asks for the most of `resource` asks for.
  Amount LargestRequest(std::size_t set, const Text& resource) const {
    Amount most = 0;
    for (const Container& container : manifest_->pod_sets[set].containers)
      most = std::max(most, RequestIn(container, resource));
    return most;
  }

  RunManifest WithAtMost(std::size_t set, const Text& resource, Amount amount) const {
    RunManifest changed = *manifest_;
    for (Container& container : changed.pod_sets[set].containers) {
      if (container.requests.Get(resource) > amount) container.requests[resource] = amount;
      if (container.limits.Get(resource) > amount) container.limits[resource] = amount;
    }
    return changed;
  }

  void TryOtherQueues() {
    const Obstacle& obstacle = *assessment_->obstacle;
    if (assessment_->local_queue.empty() && obstacle.cause != Cause::kLocalQueueMissing &&
        obstacle.cause != Cause::kSuspendedByUser)
      return;
    std::size_t tries = 0;
    std::vector<const LocalQueue*> queues = destination().AllIn<LocalQueue>(manifest_->ns);
    std::ranges::stable_partition(
        queues, [&](const LocalQueue* queue) { return !NearNames(assessment_->local_queue, {queue->name}).empty(); });
    for (const LocalQueue* queue : queues) {
      if (queue->name == assessment_->local_queue) continue;
      RunManifest changed = *manifest_;
      changed.labels[kQueueNameLabel] = queue->name;
      if (++tries > kMostTries || Offer(Kind::kQueue, changed, Say("Use queue {}", queue->name))) return;
    }
  }

  // Only the taints of the queue's own flavors: those are meant for its users to choose.
  void TryTolerations() {
    const Snapshot& snapshot = destination().snapshot();
    const auto* queue = snapshot.Find<ClusterQueue>({}, assessment_->cluster_queue);
    std::size_t tries = 0;
    for (const ResourceGroup& group : queue == nullptr ? std::span<const ResourceGroup>() : queue->resource_groups) {
      for (const FlavorQuota& quota : group.flavors) {
        const auto* flavor = snapshot.Find<ResourceFlavor>({}, quota.flavor);
        if (flavor == nullptr || flavor->node_taints.empty()) continue;
        RunManifest changed = *manifest_;
        std::vector<std::string> taints;
        for (const Taint& taint : flavor->node_taints) {
          taints.push_back(taint.ToString());
          EditSpecs(changed,
                    [&](PodSpec& spec) { spec.tolerations.push_back({taint.key, {}, taint.value, taint.effect}); });
        }
        const Phrase what =
            Say("Tolerate {} of flavor {}", AboutQuota(ListInWords(taints), "the taints"), flavor->name);
        if (++tries > kMostTries || Offer(Kind::kToleration, changed, what)) return;
      }
    }
  }

  void TryWithoutSelectors() {
    std::set<Text> keys;
    for (const PodTemplate& pods : manifest_->pod_sets) {
      for (const auto& [key, value] : pods.set.spec->node_selector) {
        if (keys.size() < kMostTries) keys.insert(key);
      }
    }
    for (const Text& unwanted : keys) {
      RunManifest changed = *manifest_;
      EditSpecs(changed, [&](PodSpec& spec) {
        for (const auto& [key, value] : std::exchange(spec.node_selector, {})) {
          if (key != unwanted) spec.node_selector[key] = value;
        }
      });
      if (Offer(Kind::kSelector, changed, Say("Remove {} from its node selector", unwanted))) return;
    }
  }

  void TrySplitting(std::size_t set, const Text& resource) {
    const Amount each = LargestRequest(set, resource);
    const std::int64_t count = manifest_->pod_sets[set].set.count;
    if (manifest_->is_queued_as_pods) return;
    for (Amount parts = 2; parts <= std::min<Amount>(each, kMostTries) && count * parts <= INT32_MAX; ++parts) {
      if (each % parts != 0) continue;
      RunManifest changed = WithAtMost(set, resource, each / parts);
      changed.pod_sets[set].set.count = static_cast<std::int32_t>(count * parts);
      const Phrase what = Say("Ask for the same in {} of {} each", Count(count * parts, PodsOf(set)),
                              AmountInWords(resource, each / parts));
      if (Offer(Kind::kShape, changed, what)) return;
    }
  }

  void TryFewerPods(std::size_t set) {
    const bool has_replicas = manifest_->workloads > 1;
    const std::int32_t wanted = has_replicas ? manifest_->workloads : manifest_->pod_sets[set].set.count;
    const auto with = [&](std::int64_t count) {
      RunManifest changed = *manifest_;
      changed.pod_sets[set].set.min_count.reset();
      (has_replicas ? changed.workloads : changed.pod_sets[set].set.count) = static_cast<std::int32_t>(count);
      return changed;
    };
    if (const std::int64_t count = Largest(wanted - 1, with); count > 0)
      Offer(Kind::kCount, with(count),
            Say("Ask for {} instead of {}", Count(count, has_replicas ? "replica" : PodsOf(set)), wanted));
  }

  void TrySmallerPods(std::size_t set, const Text& resource) {
    const Amount asked = LargestRequest(set, resource);
    const Amount step = StepOf(resource, asked);
    const auto with = [&](std::int64_t steps) { return WithAtMost(set, resource, steps * step); };
    const std::int64_t steps = Largest((asked - 1) / step, with);
    if (steps == 0) return;
    const bool is_alone =
        manifest_->pod_sets.size() == 1 && manifest_->pod_sets[set].set.count == 1 && manifest_->workloads == 1;
    Offer(Kind::kSize, with(steps),
          Say("Ask for {}{} instead of {}", AmountInWords(resource, steps * step), is_alone ? "" : " a " + PodsOf(set),
              FormatAmount(resource, asked)));
  }

  template <typename Class>
  bool TryClasses(const std::function<void(RunManifest&, const Text&)>& give) {
    std::vector<const Class*> classes = destination().template AllIn<Class>({});
    std::erase_if(classes, [&](const Class* c) {
      return c->value <= assessment_->priority || c->name.view().starts_with("system-");
    });
    std::ranges::stable_sort(classes, {}, &Class::value);
    for (const Class* higher : std::span(classes).first(std::min(classes.size(), kMostTries))) {
      RunManifest changed = *manifest_;
      give(changed, higher->name);
      if (Offer(Kind::kPriority, changed, Say("Use priority {}", higher->name))) break;
    }
    return !classes.empty();
  }

  void TryHigherPriority() {
    if (assessment_->waiting == nullptr || assessment_->obstacle->outcome != FitOutcome::kWaits) return;
    if (TryClasses<WorkloadPriorityClass>(
            [](RunManifest& changed, const Text& name) { changed.labels[kPriorityClassLabel] = name; }))
      return;
    TryClasses<PriorityClass>([](RunManifest& changed, const Text& name) {
      changed.priority_class = {};
      for (PodTemplate& pods : changed.pod_sets) pods.priority_class = name;
    });
  }

  const RunManifest* manifest_;
  const Assessment* assessment_;
  const Rehearsal* before_;
  Run run_;
  std::vector<ManifestChange> changes_;
};

}  // namespace

std::vector<ManifestChange> FindChanges(const RunManifest& manifest, const Assessment& assessment,
                                        const Rehearsal& before) {
  // Each try submits all its Workloads, and places each after those before it.
  constexpr std::int64_t kMostPlacements = 10'000;
  const std::int64_t workloads = assessment.local_queue.empty() ? 1 : manifest.workloads;
  if (!assessment.obstacle || manifest.pod_sets.empty() ||
      workloads * (before.submitted() + workloads) > kMostPlacements)
    return {};
  return ChangeFinder(manifest, assessment, before).Find();
}

Phrase NameVictims(const Assessment& assessment, const Run& run, const Rehearsal& rehearsal) {
  std::map<std::string, Phrase> by_name;
  for (const Workload* victim : assessment.victims) {
    Phrase name = rehearsal.NameRunOf(*victim, run);
    by_name.emplace(name.ToString(), std::move(name));
  }
  std::vector<Phrase> names;
  for (auto& [text, name] : by_name) names.push_back(std::move(name));
  return ListRunNames(names, run);
}

}  // namespace runlens
