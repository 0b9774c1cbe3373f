#include "fit/queueing.h"
#include <algorithm>
#include <limits>
#include <tuple>
#include "base/text/strings.h"
#include "fit/pod_shaping.h"
#include "model/kueue_config.h"
#include "model/namespace.h"
#include "model/queue.h"

namespace runlens {

namespace {

using Listing = Destination::Listing;

// As Kueue's configuration names it.
std::string IntegrationOf(const RunManifest& manifest) {
  if (manifest.type == "PodGroup") return "pod";
  const std::string type = ToLower(manifest.type);
  return manifest.group.empty() || manifest.group == "apps" ? type : fmt::format("{}/{}", manifest.group, type);
}

// The pods of a Deployment or a StatefulSet can carry a label themselves.
Text KueueLabelOf(const RunManifest& manifest, std::string_view key) {
  const Text& own = manifest.labels.Get(key);
  return own.empty() && manifest.is_queued_as_pods ? manifest.pod_sets.front().kueue_labels.Get(key) : own;
}

const Workload* FindWorkload(const Snapshot& snapshot, const auto& matches) {
  const Workload* newest = nullptr;
  snapshot.ForEachObject(Kind::kWorkload, [&](const Object& object) {
    const auto* workload = As<Workload>(&object);
    if (workload != nullptr && matches(*workload) &&
        (newest == nullptr ||
         std::tie(workload->created_at, workload->uid) > std::tie(newest->created_at, newest->uid)))
      newest = workload;
  });
  return newest;
}

class QueueFinder {
 public:
  QueueFinder(const RunManifest& manifest, const Destination& destination)
      : manifest_(&manifest), destination_(&destination), named_(KueueLabelOf(manifest, kQueueNameLabel)) {
    const std::vector<const KueueConfig*> configs = destination.snapshot().All<KueueConfig>();
    if (!configs.empty()) config_ = configs.front();
  }

  Queueings Find() const {
    const Listing queues = destination_->ListingOf(Kind::kLocalQueue, manifest_->ns);
    if (queues == Listing::kNotInstalled) return {{Bypass(named_.empty() ? "" : "Kueue is not installed")}};
    if (!ManagesNamespace()) return {{Bypass(Say("Kueue does not manage namespace {}", manifest_->ns))}};
    const std::string integration = IntegrationOf(*manifest_);
    const Phrase not_integrated = Say("Kueue's integrations do not include {}", integration);
    if (config_ != nullptr && std::ranges::count(config_->settings.frameworks, Text(integration)) == 0)
      return {{Bypass(not_integrated)}};
    const Text queue = named_.empty() && destination_->Find<LocalQueue>(manifest_->ns, "default") != nullptr
                           ? Text("default")
                           : named_;
    if (queue.empty()) return {{WithoutQueue(queues)}};

    Queueings found = manifest_->kueue_refuses.empty() ? WithPriority(queue) : Refused(queue);
    if (named_.empty())
      found.ways.front().evidence.push_back(
          {Evidence::kOwner, "Queue", "It names no queue, so it goes to the LocalQueue \"default\"."});
    if (config_ == nullptr && MayLackIntegration()) {
      found.ways.push_back(Bypass(not_integrated));
      found.doubt = Say("Kueue's configuration was not read, and by default Kueue ignores kind {}", manifest_->type);
    }
    return found;
  }

 private:
  bool ManagesNamespace() const {
    const Text& ns = manifest_->ns;
    if (config_ == nullptr || !config_->settings.managed_namespaces)
      return ns != "kube-system" && ns != (config_ == nullptr ? Text("kueue-system") : config_->ns);
    const auto* space = destination_->Find<Namespace>({}, ns);
    Labels labels = space == nullptr ? Labels() : space->labels;
    labels["kubernetes.io/metadata.name"] = ns;
    // Without its labels, a queue of its own is the best sign.
    return config_->settings.managed_namespaces->Matches(labels) ||
           (space == nullptr && !destination_->AllIn<LocalQueue>(ns).empty());
  }

  // Kubeflow's first kinds are off in the configuration that Kueue ships. A Workload of one shows that it is on.
  bool MayLackIntegration() const {
    if (manifest_->group != "kubeflow.org" || manifest_->type == "MPIJob") return false;
    const auto is_of_kind = [&](const Workload& workload) {
      return workload.owner() != nullptr && workload.owner()->kind == manifest_->type;
    };
    return FindWorkload(destination_->snapshot(), is_of_kind) == nullptr;
  }

  Queueing Bypass(const Phrase& because) const {
    Queueing way;
    if (!because.empty()) way.evidence.push_back({Evidence::kOwner, "Queue", Say("None: {}.", because)});
    if (manifest_->suspended) {
      way.obstacle = {
          FitOutcome::kNever, Cause::kSuspendedByUser,
          Say("it is suspended, and nothing would resume it{}", because.empty() ? "" : Say(", as {}", because)),
          "Remove suspend: true."};
    }
    return way;
  }

  Queueing WithoutQueue(Listing queues) const {
    const bool is_held = config_ != nullptr ? config_->settings.manages_jobs_without_queue
                                            : !destination_->snapshot().PendingIn(manifest_->ns, "").empty();
    const Phrase advice = Say("Give it the label {}.", kQueueNameLabel);
    if (is_held)
      return {.obstacle = Obstacle{FitOutcome::kNever, Cause::kLocalQueueMissing,
                                   "it names no queue, and Kueue keeps such runs suspended", advice}};
    const auto has_label = [](const PodTemplate& pods) { return pods.kueue_labels.Has(kQueueNameLabel); };
    if (std::ranges::any_of(manifest_->pod_sets, has_label))
      return Bypass(Say("Kueue reads the queue's label on the {}, and not on its pods", manifest_->type));
    Queueing way = Bypass(queues == Listing::kWhole ? "it names no queue" : "");
    if (queues == Listing::kUnread) {
      way.caveats.push_back(
          {"LocalQueues could not be read, and one named default would take it", Caveat::Overturns::kAnything});
    } else if (queues == Listing::kWhole && config_ == nullptr) {
      way.caveats.push_back(
          {"Kueue's configuration was not read, so runs without a queue are assumed to start without Kueue"});
    }
    return way;
  }

  template <typename Class>
  Queueings WithClass(const Text& queue, std::string_view type, const Text& name) const {
    Queueing way{.local_queue = queue, .priority_class = name};
    if (const auto* found = destination_->Find<Class>({}, name)) {
      way.priority = found->value;
      return {{way}};
    }
    if (destination_->KnowsAll(Class::kKind)) {
      way.obstacle = {FitOutcome::kNever, Cause::kInvalidSpec,
                      Say("there is no {} \"{}\"{}", type, name, destination_->ButThereIs(Class::kKind, {}, name))};
      return {{way}};
    }
    if (const Workload* alike = FindWorkload(destination_->snapshot(),
                                             [&](const Workload& other) { return other.priority_class == name; })) {
      way.priority = alike->priority;
      return {{way}};
    }
    Queueings found{{way, way, way}, Say("{} {} was not read, so its priority is not known", type, name)};
    found.ways[1].priority = std::numeric_limits<std::int32_t>::min();
    found.ways[2].priority = std::numeric_limits<std::int32_t>::max();
    return found;
  }

  Queueings Refused(const Text& queue) const {
    const Obstacle refusal{FitOutcome::kNever, Cause::kInvalidSpec, Say("Kueue refuses {}", manifest_->kueue_refuses)};
    return {{{.local_queue = queue, .obstacle = refusal}}};
  }

  Queueings WithPriority(const Text& queue) const {
    Text name = KueueLabelOf(*manifest_, kPriorityClassLabel);
    const bool has_default = config_ != nullptr &&
                             config_->settings.feature_gates.Get("WorkloadPriorityClassDefaulting") &&
                             destination_->Find<WorkloadPriorityClass>({}, "default") != nullptr;
    if (name.empty() && has_default) name = "default";
    if (!name.empty()) return WithClass<WorkloadPriorityClass>(queue, "WorkloadPriorityClass", name);
    name = manifest_->priority_class;
    for (const PodTemplate& pods : manifest_->pod_sets) {
      if (name.empty()) name = pods.priority_class;
    }
    if (const PriorityClass* usual = name.empty() ? DefaultPriorityClass(*destination_) : nullptr) name = usual->name;
    return name.empty() ? Queueings{{{.local_queue = queue}}} : WithClass<PriorityClass>(queue, "PriorityClass", name);
  }

  const RunManifest* manifest_;
  const Destination* destination_;
  const KueueConfig* config_ = nullptr;
  Text named_;
};

}  // namespace

Queueings FindQueueings(const RunManifest& manifest, const Destination& destination) {
  return QueueFinder(manifest, destination).Find();
}

}  // namespace runlens
