#include "nodes/fit.h"

#include <algorithm>
#include <limits>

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
  return UntoleratedTaints(spec.tolerations, RepellingTaints(node));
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

std::int64_t CountThatFindNodes(const PodSpec& spec, std::int64_t count, const NodeIndex& index) {
  std::int64_t found = 0;
  const NodeSet nodes = index.free().Fitting(spec.requests, index.Admitting(spec));
  for (const std::size_t node : nodes) {
    found += std::min(CountThatFit(spec.requests, index[node].free), count - found);
    if (found == count) break;
  }
  return found;
}

const NodeRoom::Entry& NodeRoom::EntryAt(std::size_t node) const {
  const auto changed = changed_.find(node);
  return changed == changed_.end() ? (*index_)[node] : changed->second;
}

std::vector<const NodeRoom::Entry*> NodeRoom::entries() const {
  std::vector<const Entry*> entries;
  entries.reserve(present_.size());
  for (const std::size_t node : present_) entries.push_back(&EntryAt(node));
  return entries;
}

void NodeRoom::Take(std::size_t node, const Resources& requests, Amount pods) {
  Resources& free = changed_.try_emplace(node, (*index_)[node]).first->second.free;
  AddResources(free, requests, -pods);
  if (free.Has("pods")) free["pods"] = SaturatingAdd(free.Get("pods"), -pods);
  unindexed_.Add(node);
}

const NodeResources& NodeRoom::IndexFree() {
  if (changed_.empty()) return index_->free();
  if (!free_) free_ = index_->free();
  for (const std::size_t node : unindexed_) {
    free_->Set(node, EntryAt(node).free);
    unindexed_.Remove(node);
  }
  return *free_;
}

void NodeRoom::Release(const Pod& pod) {
  const std::optional<std::size_t> node = index_->PositionOf(pod.node);
  if (node && pod.holds_resources()) Take(*node, pod.spec->requests, -1);
}

void NodeRoom::Remove(const Text& node) {
  if (const std::optional<std::size_t> position = index_->PositionOf(node)) present_.Remove(*position);
}

std::int64_t NodeRoom::Place(const PodSpec& spec, std::int64_t count) {
  const NodeResources& free = IndexFree();
  NodeSet candidates = free.Fitting(spec.requests, index_->Admitting(spec) & present_);
  std::int64_t placed = 0;
  while (placed < count && !candidates.empty()) {
    const NodeSet fullest = free.Fullest(candidates);
    candidates -= fullest;
    for (const std::size_t node : fullest) {
      const std::int64_t here = std::min(CountThatFit(spec.requests, EntryAt(node).free), count - placed);
      Take(node, spec.requests, here);
      placed += here;
      if (placed == count) break;
    }
  }
  return placed;
}

}  // namespace runlens
