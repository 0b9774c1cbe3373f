#include "fit/destination.h"
#include <algorithm>
#include "base/text/wording.h"
#include "diagnose/wordings.h"

namespace runlens {

namespace {

// These services turn on the admission plugin ExtendedResourceToleration.
constexpr std::string_view kLabelsOfToleratingClouds[] = {
    "cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/cluster"};

bool HasTolerationFor(const PodSpec& spec, const Text& key) {
  return std::ranges::count(spec.tolerations, key, &Toleration::key) > 0;
}

// Neither its owner nor Kueue, which writes to the owner, gave it the toleration.
bool GotTolerationFor(const Text& resource, const Pod& pod, const Snapshot& snapshot) {
  if (!pod.spec->requests.Has(resource) || !HasTolerationFor(*pod.spec, resource) || pod.owner() == nullptr)
    return false;
  const auto* owner = As<Owner>(snapshot.FindByUid(pod.owner()->uid));
  const auto has_it = [&](const PodSet& set) { return HasTolerationFor(*set.spec, resource); };
  return owner != nullptr && !owner->pod_sets.empty() && std::ranges::none_of(owner->pod_sets, has_it);
}

}  // namespace

Destination::Destination(const Snapshot& snapshot, std::span<const ObjectPtr> brought) : snapshot_(&snapshot) {
  for (const ObjectPtr& object : brought) brought_[{object->kind, object->ns, object->name}] = object.get();
}

bool Destination::BringsAny(Kind kind) const {
  const auto first = brought_.lower_bound({kind, {}, {}});
  return first != brought_.end() && first->second->kind == kind;
}

const std::set<Text>& Destination::NamesIn(Kind kind, const Text& ns) const {
  const auto [entry, is_new] = names_.try_emplace({kind, ns});
  std::set<Text>& names = entry->second;
  if (!is_new) return names;
  const auto add = [&](const Object& object) {
    if (object.kind == kind && object.ns == ns && object.system == System::kKubernetes) names.insert(object.name);
  };
  snapshot_->ForEachObject(kind, add);
  for (const auto& [identity, object] : brought_) add(*object);
  return names;
}

std::string Destination::ButThereIs(Kind kind, const Text& ns, std::string_view typed) const {
  const std::set<Text>& names = NamesIn(kind, ns);
  const std::vector<std::string> near = NearNames(typed, {names.begin(), names.end()}, 1);
  return near.empty() ? "" : fmt::format(", but there is \"{}\"", near.front());
}

Destination::Listing Destination::ListingOf(Kind kind, std::string_view ns) const {
  bool is_installed = false;
  bool is_saved = false;
  bool has_failed = false;
  for (const Coverage& coverage : snapshot_->coverage()) {
    const Collection& collection = coverage.collection;
    if (collection.kind != kind || collection.system != System::kKubernetes) continue;
    if (!collection.ns.empty() && collection.ns != ns) continue;
    is_installed |= coverage.state != Coverage::State::kNotInstalled;
    is_saved |= coverage.state == Coverage::State::kComplete;
    has_failed |= !coverage.error.message.empty();
  }
  if (snapshot_->WasRead(kind, ns)) return is_installed ? Listing::kWhole : Listing::kNotInstalled;
  if (has_failed || !is_installed) return Listing::kUnread;
  return is_saved ? Listing::kWhole : Listing::kNotSaved;
}

bool Destination::HasRefusedPods(Kind policy, const Text& ns) const {
  const auto [entry, is_new] = refusing_policies_.try_emplace(ns);
  std::set<Kind>& policies = entry->second;
  if (is_new) {
    snapshot_->ForEachObject(Kind::kEvent, [&](const Object& object) {
      const Event& event = *As<Event>(&object);
      const std::optional<Gist> gist = event.ns == ns ? GistOf(event.reason, event.message) : std::nullopt;
      if (gist && gist->policy) policies.insert(*gist->policy);
    });
  }
  return policies.contains(policy);
}

bool Destination::AddsTolerationFor(const Text& resource) const {
  const auto [entry, is_new] = added_tolerations_.try_emplace(resource, false);
  bool& adds = entry->second;
  if (!is_new) return adds;
  snapshot_->ForEachObject(Kind::kNode, [&](const Object& object) {
    const Node& node = *As<Node>(&object);
    if (adds || std::ranges::count(node.taints, resource, &Taint::key) == 0) return;
    adds = std::ranges::any_of(kLabelsOfToleratingClouds, [&](std::string_view key) { return node.labels.Has(key); }) ||
           std::ranges::any_of(snapshot_->PodsOn(node),
                               [&](const Pod* pod) { return GotTolerationFor(resource, *pod, *snapshot_); });
  });
  return adds;
}

}  // namespace runlens
