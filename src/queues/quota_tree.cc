#include "queues/quota_tree.h"

#include <algorithm>
#include <utility>

namespace runlens {
namespace {

std::map<FlavorResource, ResourceQuota> QuotasOf(const std::vector<ResourceGroup>& groups) {
  std::map<FlavorResource, ResourceQuota> quotas;
  for (const ResourceGroup& group : groups) {
    for (const FlavorQuota& flavor : group.flavors) {
      for (const ResourceQuota& quota : flavor.resources) quotas[{flavor.flavor, quota.resource}] = quota;
    }
  }
  return quotas;
}

}  // namespace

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

const QuotaCell* QuotaNode::FindCell(const FlavorResource& of) const {
  const auto found = cells_.find(of);
  return found == cells_.end() ? nullptr : &found->second;
}

const QuotaCell* QuotaNode::NearestCell(const FlavorResource& of) const {
  const QuotaCell* cell = FindCell(of);
  return cell != nullptr || parent_ == nullptr ? cell : parent_->NearestCell(of);
}

Amount QuotaNode::Used(const FlavorResource& of) const {
  const QuotaCell* cell = FindCell(of);
  return cell == nullptr ? 0 : usage_->Used(*cell);
}

Amount QuotaNode::Borrowed(const FlavorResource& of) const {
  const QuotaCell* cell = FindCell(of);
  return cell == nullptr ? 0 : usage_->Borrowed(*cell);
}

Amount QuotaNode::Available(const FlavorResource& of) const {
  const QuotaCell* cell = NearestCell(of);
  return cell == nullptr ? 0 : usage_->Available(*cell);
}

Amount QuotaNode::Potential(const FlavorResource& of) const {
  const QuotaCell* cell = NearestCell(of);
  return cell == nullptr ? 0 : cell->Potential();
}

QuotaTree::QuotaTree(const Snapshot& snapshot)
    : QuotaTree(snapshot.All<Cohort>(), snapshot.All<ClusterQueue>(),
                [&snapshot](const ClusterQueue& queue) { return ReservedIn(queue, snapshot); }) {}

QuotaTree::QuotaTree(std::span<const Cohort* const> cohorts, std::span<const ClusterQueue* const> queues,
                     Reservations reserved)
    : reserved_(std::move(reserved)) {
  const auto adopt = [&](QuotaNode& child, const Text& cohort) {
    // Cohorts that are each other's parents would have no root.
    if (cohort.empty() || &NodeNamed(cohorts_, cohort).root() == &child) return;
    child.parent_ = &NodeNamed(cohorts_, cohort);
    child.parent_->children_.push_back(&child);
  };
  for (const Cohort* cohort : cohorts) {
    QuotaNode& node = NodeNamed(cohorts_, cohort->name);
    node.quotas_ = QuotasOf(cohort->resource_groups);
    node.fair_weight_ = cohort->fair_weight;
    adopt(node, cohort->parent);
  }
  for (const ClusterQueue* queue : queues) {
    QuotaNode& node = NodeNamed(queues_, queue->name);
    node.queue_ = queue;
    node.fair_weight_ = queue->fair_weight;
    adopt(node, queue->cohort);
  }
}

QuotaNode& QuotaTree::NodeNamed(std::map<Text, QuotaNode>& nodes, const Text& name) {
  const auto [found, is_new] = nodes.try_emplace(name);
  if (is_new) {
    found->second.name_ = name;
    found->second.id_ = size() - 1;
  }
  return found->second;
}

QuotaCell& QuotaTree::CellOf(QuotaNode& node, const FlavorResource& of) {
  const auto [found, is_new] = node.cells_.try_emplace(of);
  if (is_new) found->second = {.of = of, .node = &node, .index = usage_.AddCell()};
  return found->second;
}

void QuotaTree::Sum(QuotaNode& node) {
  if (node.usage_ != nullptr) return;
  node.usage_ = &usage_;
  if (node.queue_ != nullptr) {
    node.quotas_ = QuotasOf(node.queue_->resource_groups);
    node.queue_count_ = 1;
  }
  for (const auto& [of, quota] : node.quotas_) node.subtree_[of] = std::max<Amount>(quota.nominal, 0);
  for (QuotaNode* child : node.children_) {
    Sum(*child);
    node.queue_count_ += child->queue_count_;
    node.height_ = std::max(node.height_, child->height_ + 1);
    for (const auto& [of, amount] : child->subtree_)
      node.subtree_[of] = SaturatingAdd(node.subtree_[of], amount - child->cells_[of].kept);
  }
  for (const auto& [of, amount] : node.subtree_) {
    const ResourceQuota& quota = node.QuotaOf(of);
    QuotaCell& cell = CellOf(node, of);
    cell.subtree = amount;
    cell.kept = amount - std::clamp<Amount>(quota.lending_limit.value_or(amount), 0, amount);
    cell.borrowing_limit = quota.borrowing_limit;
  }
  // Its cells have no parents yet, so a charge stays here.
  if (node.queue_ != nullptr) {
    for (const auto& [of, amount] : reserved_(*node.queue_)) usage_.Charge(CellOf(node, of), amount);
  }
  for (QuotaNode* child : node.children_) {
    for (auto& [of, cell] : child->cells_) {
      QuotaCell& above = CellOf(node, of);
      cell.parent = &above;
      above.children.push_back(&cell);
      usage_.Charge(above, std::max(usage_.Used(cell), cell.kept) - cell.kept);
    }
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

}  // namespace runlens
