#include "nodes/fit.h"

#include <algorithm>
#include <limits>

#include "inventory/accelerators.h"

namespace runlens {
namespace {

const Requirement* FirstUnmet(const NodeSelectorTerm& term, const Node& node) {
  for (const Requirement& requirement : term.labels) {
    if (!requirement.Accepts(node.labels.Find(requirement.key))) return &requirement;
  }
  for (const Requirement& requirement : term.fields) {
    if (!requirement.Accepts(&node.name)) return &requirement;
  }
  return nullptr;
}

// Each pod also takes one of the node's places for pods.
void Take(Resources& free, const Resources& requests, Amount pods) {
  AddResources(free, requests, -pods);
  if (free.Has("pods")) free["pods"] = SaturatingAdd(free.Get("pods"), -pods);
}

}  // namespace

std::optional<Requirement> UnmetRequirement(const PodSpec& spec, const Node& node) {
  for (const auto& [key, wanted] : spec.node_selector) {
    const Text* value = node.labels.Find(key);
    if (value == nullptr || *value != wanted) return Requirement{key, "In", {wanted}};
  }
  const auto matches = [&](const NodeSelectorTerm& term) { return FirstUnmet(term, node) == nullptr; };
  if (spec.node_affinity.empty() || std::ranges::any_of(spec.node_affinity, matches)) return std::nullopt;
  return *FirstUnmet(spec.node_affinity.front(), node);
}

std::vector<Taint> UntoleratedTaints(std::span<const Toleration> tolerations, std::span<const Taint> taints) {
  std::vector<Taint> untolerated;
  for (const Taint& taint : taints) {
    const auto tolerates = [&](const Toleration& toleration) { return toleration.Tolerates(taint); };
    if (taint.effect != "PreferNoSchedule" && std::ranges::none_of(tolerations, tolerates))
      untolerated.push_back(taint);
  }
  return untolerated;
}

std::vector<Taint> UntoleratedTaints(const PodSpec& spec, const Node& node) {
  if (node.is_usable()) return UntoleratedTaints(spec.tolerations, node.taints);
  std::vector<Taint> taints;
  if (!node.is_ready()) taints.push_back({"node.kubernetes.io/not-ready", {}, "NoSchedule"});
  if (node.cordoned) taints.push_back({"node.kubernetes.io/unschedulable", {}, "NoSchedule"});
  taints.insert(taints.end(), node.taints.begin(), node.taints.end());
  return UntoleratedTaints(spec.tolerations, taints);
}

std::int64_t CountThatFit(const Resources& requests, const Resources& room) {
  static const Text kPods = "pods";
  // This is asked of every node, and two Texts differ at once by their hashes.
  const auto free_of = [&](const Text& resource, Amount otherwise) {
    const auto* found = std::ranges::find(room, resource, &Resources::Entry::first);
    return found == room.end() ? otherwise : found->second;
  };
  std::int64_t count = free_of(kPods, std::numeric_limits<std::int32_t>::max());
  for (const auto& [resource, amount] : requests) {
    if (amount > 0 && count > 0) count = std::min(count, free_of(resource, 0) / amount);
  }
  return std::max<std::int64_t>(count, 0);
}

std::vector<const NodeRoom::Entry*> NodeRoom::entries() const {
  std::vector<const Entry*> entries;
  for (const auto& [name, unchanged] : nodes_->by_name()) {
    const auto changed = changed_.find(name);
    const Entry& entry = changed == changed_.end() ? unchanged : changed->second;
    if (entry.node != nullptr) entries.push_back(&entry);
  }
  return entries;
}

NodeRoom::Entry* NodeRoom::Change(const Text& node) {
  const auto unchanged = nodes_->by_name().find(node);
  return unchanged == nodes_->by_name().end() ? nullptr : &changed_.try_emplace(node, unchanged->second).first->second;
}

void NodeRoom::Release(const Pod& pod) {
  if (Entry* entry = pod.holds_resources() ? Change(pod.node) : nullptr) Take(entry->free, pod.spec->requests, -1);
}

void NodeRoom::Remove(const Text& node) { changed_[node].node = nullptr; }

std::int64_t NodeRoom::Place(const PodSpec& spec, std::int64_t count) {
  const auto takes_it = [&](const Entry& entry) {
    return entry.node != nullptr && CountThatFit(spec.requests, entry.free) > 0 &&
           !UnmetRequirement(spec, *entry.node) && UntoleratedTaints(spec, *entry.node).empty();
  };
  std::vector<FreeNodes::Rank> candidates;
  const auto& ranked = nodes_->fullest_first();
  // Each takes at least one pod, so `count` of them are enough.
  for (auto at = ranked.lower_bound({std::min<Amount>(CountGpus(spec.requests), 1), {}});
       at != ranked.end() && std::ssize(candidates) < count; ++at) {
    if (takes_it(*at->second) && !changed_.contains(at->first.second)) candidates.push_back(at->first);
  }
  for (const auto& [name, entry] : changed_) {
    if (takes_it(entry)) candidates.emplace_back(CountGpus(entry.free), name);
  }
  std::ranges::sort(candidates);
  std::int64_t placed = 0;
  for (const auto& [free_gpus, name] : candidates) {
    if (placed >= count) break;
    Resources& free = Change(name)->free;
    const std::int64_t here = std::min(CountThatFit(spec.requests, free), count - placed);
    Take(free, spec.requests, here);
    placed += here;
  }
  return placed;
}

}  // namespace runlens
