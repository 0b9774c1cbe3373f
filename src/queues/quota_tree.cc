#include "queues/quota_tree.h"

#include <algorithm>

namespace runlens {
namespace {

Amount Excess(Amount amount, Amount over) { return std::max<Amount>(SaturatingAdd(amount, -over), 0); }

void AddTo(QuotaAmounts& amounts, const FlavorResource& of, Amount more) {
  Amount& sum = amounts[of];
  sum = SaturatingAdd(sum, more);
}

std::map<FlavorResource, ResourceQuota> QuotasOf(const std::vector<ResourceGroup>& groups) {
  std::map<FlavorResource, ResourceQuota> quotas;
  for (const ResourceGroup& group : groups) {
    for (const FlavorQuota& flavor : group.flavors) {
      for (const ResourceQuota& quota : flavor.resources) quotas[{flavor.flavor, quota.resource}] = quota;
    }
  }
  return quotas;
}

// The queue's status lags its Workloads, and the Workloads can be unreadable. Whichever says more is nearer.
QuotaAmounts ReservedIn(const ClusterQueue& queue, const Snapshot& snapshot) {
  QuotaAmounts reserved = snapshot.ChargedTo(queue.name);
  const bool sees_all_holders = snapshot.IsComplete(Kind::kWorkload) && queue.state.reserving > 0 &&
                                std::ssize(snapshot.QuotaHolders(queue.name)) >= queue.state.reserving;
  if (sees_all_holders) return reserved;
  for (const FlavorUsage& flavor : queue.state.reservation) {
    for (const auto& [resource, amount] : flavor.total) {
      Amount& sum = reserved[{flavor.flavor, resource}];
      sum = std::max(sum, amount);
    }
  }
  return reserved;
}

}  // namespace

std::vector<const QuotaNode*> QuotaNode::Queues() const {
  if (queue_ != nullptr) return {this};
  std::vector<const QuotaNode*> queues;
  for (const QuotaNode* child : children_) std::ranges::copy(child->Queues(), std::back_inserter(queues));
  return queues;
}

const ResourceQuota& QuotaNode::QuotaOf(const FlavorResource& of) const {
  static const ResourceQuota kNone;
  const auto found = quotas_.find(of);
  return found == quotas_.end() ? kNone : found->second;
}

Amount QuotaNode::Used(const FlavorResource& of) const { return At(used_, of); }

Amount QuotaNode::Borrowed(const FlavorResource& of) const {
  return parent_ == nullptr ? 0 : Excess(Used(of), At(subtree_, of));
}

// What it never lends.
Amount QuotaNode::Kept(const FlavorResource& of) const {
  const std::optional<Amount>& lending_limit = QuotaOf(of).lending_limit;
  return lending_limit ? Excess(At(subtree_, of), *lending_limit) : 0;
}

// Negative where more is reserved than there now is, which a child must see before it adds what it keeps.
Amount QuotaNode::Headroom(const FlavorResource& of) const {
  if (parent_ == nullptr) return SaturatingAdd(At(subtree_, of), -Used(of));
  const Amount kept = Kept(of);
  Amount from_parent = parent_->Headroom(of);
  if (const std::optional<Amount>& limit = QuotaOf(of).borrowing_limit) {
    from_parent = std::min(from_parent, SaturatingAdd(At(subtree_, of) - kept - Excess(Used(of), kept), *limit));
  }
  return SaturatingAdd(Excess(kept, Used(of)), from_parent);
}

Amount QuotaNode::Available(const FlavorResource& of) const { return std::max<Amount>(Headroom(of), 0); }

Amount QuotaNode::Potential(const FlavorResource& of) const {
  if (parent_ == nullptr) return At(subtree_, of);
  const Amount reachable = SaturatingAdd(Kept(of), parent_->Potential(of));
  const std::optional<Amount>& limit = QuotaOf(of).borrowing_limit;
  return limit ? std::min(reachable, SaturatingAdd(At(subtree_, of), *limit)) : reachable;
}

void QuotaNode::Charge(const FlavorResource& of, Amount amount) {
  const Amount before = Excess(Used(of), Kept(of));
  AddTo(used_, of, amount);
  if (parent_ != nullptr) parent_->Charge(of, Excess(Used(of), Kept(of)) - before);
}

QuotaTree::QuotaTree(const Snapshot& snapshot) : snapshot_(&snapshot) {
  const auto adopt = [&](QuotaNode& child, const Text& cohort) {
    // Cohorts that are each other's parents would have no root.
    if (cohort.empty() || &CohortNamed(cohort).root() == &child) return;
    child.parent_ = &CohortNamed(cohort);
    child.parent_->children_.push_back(&child);
  };
  for (const Cohort* cohort : snapshot.All<Cohort>()) {
    QuotaNode& node = CohortNamed(cohort->name);
    node.quotas_ = QuotasOf(cohort->resource_groups);
    adopt(node, cohort->parent);
  }
  for (const ClusterQueue* queue : snapshot.All<ClusterQueue>()) {
    QuotaNode& node = queues_[queue->name];
    node.name_ = queue->name;
    node.queue_ = queue;
    adopt(node, queue->cohort);
  }
}

QuotaNode& QuotaTree::CohortNamed(const Text& name) {
  QuotaNode& node = cohorts_[name];
  node.name_ = name;
  return node;
}

void QuotaTree::Sum(QuotaNode& node) {
  if (node.is_summed_) return;
  node.is_summed_ = true;
  if (node.queue_ != nullptr) {
    node.quotas_ = QuotasOf(node.queue_->resource_groups);
    node.queue_count_ = 1;
    node.used_ = ReservedIn(*node.queue_, *snapshot_);
  }
  for (const auto& [of, quota] : node.quotas_) node.subtree_[of] = std::max<Amount>(quota.nominal, 0);
  for (QuotaNode* child : node.children_) {
    Sum(*child);
    node.queue_count_ += child->queue_count_;
    for (const auto& [of, amount] : child->subtree_) AddTo(node.subtree_, of, amount - child->Kept(of));
    for (const auto& [of, amount] : child->used_) AddTo(node.used_, of, Excess(amount, child->Kept(of)));
  }
}

const QuotaNode* QuotaTree::FindQueue(const Text& name) {
  const auto found = queues_.find(name);
  if (found == queues_.end()) return nullptr;
  QuotaNode* root = &found->second;
  while (root->parent_ != nullptr) root = root->parent_;
  Sum(*root);
  return &found->second;
}

std::vector<const QuotaNode*> QuotaTree::Roots() {
  std::vector<const QuotaNode*> roots;
  for (auto* nodes : {&cohorts_, &queues_}) {
    for (auto& [name, node] : *nodes) {
      if (node.parent_ != nullptr) continue;
      Sum(node);
      roots.push_back(&node);
    }
  }
  return roots;
}

void QuotaTree::Charge(const Text& queue, const QuotaAmounts& amounts, Amount times) {
  if (FindQueue(queue) == nullptr) return;
  for (const auto& [of, amount] : amounts) queues_[queue].Charge(of, SaturatingMultiply(amount, times));
}

}  // namespace runlens
