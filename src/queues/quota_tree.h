#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "inventory/snapshot.h"
#include "model/queue.h"
#include "queues/quota_usage.h"

namespace runlens {

// A ClusterQueue or a cohort, with its quota and what is reserved of it.
class QuotaNode {
 public:
  const Text& name() const { return name_; }
  std::size_t id() const { return id_; }                // Below its tree's size.
  const ClusterQueue* queue() const { return queue_; }  // Null for a cohort.
  const QuotaNode* parent() const { return parent_; }
  const std::vector<QuotaNode*>& children() const { return children_; }  // Cohorts, then queues, by name.
  const QuotaNode& root() const { return parent_ == nullptr ? *this : parent_->root(); }
  // Whether `other` is at or below it.
  bool Contains(const QuotaNode& other) const {
    return &other == this || (other.parent_ != nullptr && Contains(*other.parent_));
  }
  // The ClusterQueues at or below it.
  std::vector<const QuotaNode*> Queues() const;
  std::size_t queue_count() const { return queue_count_; }
  int height() const { return height_; }  // 0 for a queue.
  double fair_weight() const { return fair_weight_; }

  // Its own quota and limits; all zero and absent where it declares none.
  const ResourceQuota& QuotaOf(const FlavorResource& of) const;
  // Its own nominal quota, plus what its children lend, for every flavor and resource at or below it.
  const QuotaAmounts& subtree() const { return subtree_; }
  // For all that is declared or reserved at or below it.
  const std::map<FlavorResource, QuotaCell>& cells() const { return cells_; }
  const QuotaCell* FindCell(const FlavorResource& of) const;

  // The tree's own usage, and what follows from it for this node: see QuotaUsage and QuotaCell.
  const QuotaUsage& usage() const { return *usage_; }
  Amount Used(const FlavorResource& of) const;
  Amount Borrowed(const FlavorResource& of) const;
  Amount Available(const FlavorResource& of) const;
  Amount Potential(const FlavorResource& of) const;

 private:
  friend class QuotaTree;

  // Its own, or else that of the nearest cohort above which has one.
  const QuotaCell* NearestCell(const FlavorResource& of) const;

  Text name_;
  std::size_t id_ = 0;
  const ClusterQueue* queue_ = nullptr;
  QuotaNode* parent_ = nullptr;
  std::vector<QuotaNode*> children_;
  std::map<FlavorResource, ResourceQuota> quotas_;
  QuotaAmounts subtree_;
  std::map<FlavorResource, QuotaCell> cells_;
  const QuotaUsage* usage_ = nullptr;  // Null until it is summed.
  std::size_t queue_count_ = 0;
  int height_ = 0;
  double fair_weight_ = 1;
};

// All ClusterQueues and cohorts. A cohort's sums are worked out when one of its members is first asked for.
// Must not outlive its objects.
class QuotaTree {
 public:
  using Reservations = std::function<QuotaAmounts(const ClusterQueue&)>;

  explicit QuotaTree(const Snapshot& snapshot);
  // Both lists are in the order of names.
  QuotaTree(std::span<const Cohort* const> cohorts, std::span<const ClusterQueue* const> queues, Reservations reserved);
  QuotaTree(const QuotaTree&) = delete;
  QuotaTree& operator=(const QuotaTree&) = delete;

  // Null if there is no such ClusterQueue.
  const QuotaNode* FindQueue(const Text& name);
  // The cohorts that have no parent, then the queues that have no cohort.
  std::vector<const QuotaNode*> Roots();
  std::size_t size() const { return queues_.size() + cohorts_.size(); }
  // Of the nodes that have been asked for so far.
  const QuotaUsage& usage() const { return usage_; }

 private:
  QuotaNode& NodeNamed(std::map<Text, QuotaNode>& nodes, const Text& name);
  QuotaCell& CellOf(QuotaNode& node, const FlavorResource& of);
  void Sum(QuotaNode& node);

  Reservations reserved_;
  std::map<Text, QuotaNode> queues_;
  std::map<Text, QuotaNode> cohorts_;
  QuotaUsage usage_;
};

// What is reserved in `queue`, by its Workloads or by its status.
QuotaAmounts ReservedIn(const ClusterQueue& queue, const Snapshot& snapshot);

}  // namespace runlens
