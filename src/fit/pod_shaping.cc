#include "fit/pod_shaping.h"
#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>
#include "base/text/strings.h"
#include "diagnose/words.h"
#include "fit/unread_policies.h"
#include "model/pod_policy.h"
#include "model/priority_class.h"
#include "model/volume_claim.h"

namespace runlens {

namespace {

using Overturns = Caveat::Overturns;

struct NamedLimit {
  Text range;
  const LimitRangeItem* item;
};

// A device's request must equal its limit.
bool IsExtendedResource(std::string_view resource) {
  return Contains(resource, "/") && !Contains(resource, "kubernetes.io/");
}

std::optional<Phrase> FindBadRequest(const Container& container) {
  for (const auto& [resource, request] : container.requests) {
    const Amount* limit = container.limits.Find(resource);
    const Phrase asks = Say("container {} requests {}", container.name, AmountInWords(resource, request));
    if (limit != nullptr && request > *limit)
      return Say("{}, above its limit of {}", asks, FormatAmount(resource, *limit));
    if (IsExtendedResource(resource) && (limit == nullptr || request != *limit))
      return Say("{} without a limit of the same amount, which the API server requires for devices", asks);
  }
  return std::nullopt;
}

// `what` is "container main" or "a pod". The API server also wants limits where there is a maximum or a ratio.
std::optional<Phrase> FindBreach(const NamedLimit& bounds, const Phrase& what, const Container& asked,
                                 bool by_api_server) {
  const auto breach = [&](std::string_view rule, const Text& resource, Amount bound, const Amount* has) {
    return Say("LimitRange {} {} {} for {}, which has {}", bounds.range, rule, AmountInWords(resource, bound), what,
               has == nullptr ? "none set" : FormatAmount(resource, *has));
  };
  for (const auto& [resource, most] : bounds.item->max) {
    if (by_api_server && !asked.limits.Has(resource))
      return breach("requires a limit of at most", resource, most, nullptr);
    const Amount has = std::max(asked.limits.Get(resource), asked.requests.Get(resource));
    if (has > most) return breach("allows at most", resource, most, &has);
  }
  for (const auto& [resource, least] : bounds.item->min) {
    if (asked.requests.Get(resource) < least)
      return breach("requires at least", resource, least, asked.requests.Find(resource));
  }
  for (const auto& [resource, thousandths] : by_api_server ? bounds.item->max_ratio : Resources()) {
    const Amount limit = asked.limits.Get(resource);
    if (limit > 0 && SaturatingMultiply(limit, 1000) <= SaturatingMultiply(asked.requests.Get(resource), thousandths))
      continue;
    return Say("LimitRange {} requires {} to have a limit of {} that is at most {} times its request", bounds.range,
               what, resource, fmt::format("{}", static_cast<double>(thousandths) / 1000));
  }
  return std::nullopt;
}

class PodShaper {
 public:
  PodShaper(const RunManifest& manifest, const Destination& destination)
      : manifest_(&manifest), destination_(&destination) {
    for (const LimitRange* range : destination.AllIn<LimitRange>(manifest.ns)) {
      for (const LimitRangeItem& item : range->items) limits_.push_back({range->name, &item});
    }
  }

  ShapedRun Shape() && {
    for (const PodTemplate& written : manifest_->pod_sets) AddSet(written);
    return std::move(run_);
  }

 private:
  // The API server lets limits stand in for requests before it looks at LimitRanges, and Kueue afterwards.
  enum class By : bool { kKueue, kApiServer };

  void AddSet(const PodTemplate& written) {
    const RuntimeClass* runtime = FindRuntimeClass(written.runtime_class);
    const Resources& overhead = written.overhead.empty() && runtime != nullptr ? runtime->overhead : written.overhead;
    PodSpec real = WithDefaults(written, overhead, By::kApiServer);
    if (runtime != nullptr) {
      real.node_selector.AddMissing(runtime->node_selector);
      real.tolerations.insert(real.tolerations.end(), runtime->tolerations.begin(), runtime->tolerations.end());
    }
    for (const auto& [resource, amount] : real.requests) {
      if (IsExtendedResource(resource) && destination_->AddsTolerationFor(resource))
        real.tolerations.push_back({.key = resource, .op = "Exists", .effect = "NoSchedule"});
    }
    const Text priority_class = SetPriority(written.priority_class, real);
    PodSpec charged = manifest_->is_queued_as_pods ? real : WithDefaults(written, overhead, By::kKueue);
    if (!written.node.empty()) BindTo(written.node, real);

    ShapedPods& set = run_.sets.emplace_back(
        ShapedPods{written.set, written.set, LimitsOfPod(real.containers, written.pod_level.limits, overhead),
                   priority_class, !written.pod_level.requests.empty() || !written.pod_level.limits.empty()});
    set.real.spec = std::make_shared<PodSpec>(std::move(real));
    set.charged.spec = std::make_shared<PodSpec>(std::move(charged));
    if (written.set.count == 0) return;
    CheckAmounts(set);
    CheckVolumes(*set.real.spec);
    NoteWhatIsNotWeighed(written);
  }

  PodSpec WithDefaults(const PodTemplate& written, const Resources& overhead, By by) const {
    PodSpec spec = *written.set.spec;
    spec.containers = written.containers;
    for (Container& container : spec.containers) {
      if (by == By::kApiServer) container.requests.AddMissing(container.limits);
      for (const NamedLimit& limit : limits_) {
        if (limit.item->type != "Container") continue;
        container.limits.AddMissing(limit.item->default_limits);
        container.requests.AddMissing(limit.item->default_requests);
      }
      container.requests.AddMissing(container.limits);
    }
    Resources pod_level = written.pod_level.requests;
    if (by == By::kApiServer && !written.pod_level.limits.empty())
      pod_level.AddMissing(EffectiveRequests(spec.containers, {}, {}));
    pod_level.AddMissing(written.pod_level.limits);
    spec.requests = EffectiveRequests(spec.containers, pod_level, overhead);
    return spec;
  }

  // The scheduler never sees such a pod, so only taints that evict keep it off.
  static void BindTo(const Text& node, PodSpec& spec) {
    spec.node_affinity = {{.fields = {{"metadata.name", "In", {node}}}}};
    spec.tolerations.push_back({.op = "Exists", .effect = "NoSchedule"});
  }

  const RuntimeClass* FindRuntimeClass(const Text& name) {
    if (name.empty()) return nullptr;
    const auto* runtime = destination_->Find<RuntimeClass>({}, name);
    if (runtime == nullptr)
      NoteMissing(Kind::kRuntimeClass, "RuntimeClass", name, "so its overhead and its nodes are left out");
    return runtime;
  }

  // Returns the name of the class.
  Text SetPriority(const Text& name, PodSpec& spec) {
    const auto* chosen = destination_->Find<PriorityClass>({}, name);
    if (name.empty()) chosen = DefaultPriorityClass(*destination_);
    if (chosen == nullptr && !name.empty())
      NoteMissing(Kind::kPriorityClass, "PriorityClass", name, "so it is assumed to exist");
    if (chosen == nullptr) return name;
    // On the nodes, a priority matters to a new pod only as the right to evict others.
    spec.priority = chosen->preemption_policy == "Never" ? std::min(chosen->value, 0) : chosen->value;
    return chosen->name;
  }

  void NoteMissing(Kind kind, std::string_view type, const Text& name, std::string_view consequence) {
    if (destination_->KnowsAll(kind)) {
      RefusePods(Say("there is no {} \"{}\"{}", type, name, destination_->ButThereIs(kind, {}, name)),
                 Cause::kInvalidSpec);
    } else {
      Note({Say("{} {} was not read, {}", type, name, consequence)});
    }
  }

  std::optional<Phrase> FindFault(const PodSpec& spec, const Resources& pod_limits, By by) const {
    for (const Container& container : spec.containers) {
      if (std::optional<Phrase> fault = FindBadRequest(container)) return fault;
    }
    for (const NamedLimit& limit : limits_) {
      std::optional<Phrase> breach;
      if (limit.item->type == "Pod")
        breach = FindBreach(limit, "a pod", {.requests = spec.requests, .limits = pod_limits}, by == By::kApiServer);
      for (const Container& container : spec.containers) {
        if (!breach && limit.item->type == "Container")
          breach = FindBreach(limit, Say("container {}", container.name), container, by == By::kApiServer);
      }
      if (breach) return breach;
    }
    return std::nullopt;
  }

  void CheckAmounts(const ShapedPods& set) {
    const std::optional<Phrase> of_pods = FindFault(*set.real.spec, set.limits, By::kApiServer);
    if (of_pods) RefusePods(*of_pods, Cause::kPodCreationDenied);
    const std::optional<Phrase> of_workload = FindFault(*set.charged.spec, {}, By::kKueue);
    if (of_workload && !run_.invalid)
      run_.invalid = {FitOutcome::kNever, of_pods ? Cause::kPodCreationDenied : Cause::kInvalidSpec, *of_workload};
    std::ranges::move(UnreadPolicies(*destination_, manifest_->ns, *set.real.spec), std::back_inserter(run_.caveats));
  }

  void CheckVolumes(const PodSpec& spec) {
    for (const Text& name : spec.volume_claims) {
      if (destination_->Find<VolumeClaim>(manifest_->ns, name) != nullptr ||
          !destination_->KnowsAll(Kind::kVolumeClaim, manifest_->ns)) {
        Note({"its volumes are assumed to be usable from every node"});
      } else {
        RefusePods(Say("namespace {} has no PersistentVolumeClaim \"{}\"{}", manifest_->ns, name,
                       destination_->ButThereIs(Kind::kVolumeClaim, manifest_->ns, name)),
                   Cause::kVolumeUnavailable);
      }
    }
  }

  void NoteWhatIsNotWeighed(const PodTemplate& written) {
    const bool is_alone = written.set.count == 1 && manifest_->workloads == 1;
    const auto on_nodes = [&](bool applies, std::string_view what, bool matters = true) {
      if (applies) Note({what, matters ? Overturns::kAStart : Overturns::kNothing, /*is_about_nodes=*/true});
    };
    on_nodes(written.has_pod_affinity,
             "its pods require affinity or anti-affinity to other pods, which is not simulated");
    on_nodes(written.must_spread, "its pods must spread over a topology, which is not simulated", !is_alone);
    on_nodes(std::ranges::any_of(written.containers, &Container::has_host_port),
             "its pods need host ports, which are not simulated", !is_alone);
    on_nodes(!written.set.spec->scheduling_gates.empty(),
             "its pods have a scheduling gate, which another controller must remove");
    if (written.claims_devices)
      Note({"its pods claim devices through DRA, which is not simulated", Overturns::kAStart});
  }

  void RefusePods(Phrase why, Cause cause) {
    if (!run_.pods_fail) run_.pods_fail = {FitOutcome::kNever, cause, std::move(why)};
  }
  void Note(Caveat caveat) { run_.caveats.push_back(std::move(caveat)); }

  const RunManifest* manifest_;
  const Destination* destination_;
  std::vector<NamedLimit> limits_;
  ShapedRun run_;
};

}  // namespace

Resources LimitsOfPod(std::vector<Container> containers, const Resources& pod_level, const Resources& overhead) {
  for (Container& container : containers) container.requests = container.limits;
  return EffectiveRequests(containers, pod_level, overhead);
}

const PriorityClass* DefaultPriorityClass(const Destination& destination) {
  const PriorityClass* lowest = nullptr;
  for (const PriorityClass* candidate : destination.AllIn<PriorityClass>({})) {
    if (candidate->is_default && (lowest == nullptr || candidate->value < lowest->value)) lowest = candidate;
  }
  return lowest;
}

ShapedRun ShapePods(const RunManifest& manifest, const Destination& destination) {
  return PodShaper(manifest, destination).Shape();
}

}  // namespace runlens
