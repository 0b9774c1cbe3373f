#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "inventory/snapshot.h"
#include "model/queue.h"

namespace runlens {

// A ClusterQueue or a cohort, with Kueue's arithmetic for it.
class QuotaNode {
 public:
  const Text& name() const { return name_; }
  const ClusterQueue* queue() const { return queue_; }  // Null for a cohort.
  const QuotaNode* parent() const { return parent_; }
  const std::vector<QuotaNode*>& children() const { return children_; }  // Cohorts, then queues, by name.
  const QuotaNode& root() const { return parent_ == nullptr ? *this : parent_->root(); }
  // The ClusterQueues at or below it.
  std::vector<const QuotaNode*> Queues() const;
  std::size_t queue_count() const { return queue_count_; }

  // Its own quota and limits; all zero and absent where it declares none.
  const ResourceQuota& QuotaOf(const FlavorResource& of) const;
  // Its own nominal quota, plus what its children lend, for every flavor and resource at or below it.
  const QuotaAmounts& subtree() const { return subtree_; }
  // Reserved by a queue's Workloads; for a cohort, what its children take beyond what they keep to themselves.
  Amount Used(const FlavorResource& of) const;
  const QuotaAmounts& used() const { return used_; }
  Amount Borrowed(const FlavorResource& of) const;
  // What it could take right now, borrowing included. Never negative.
  Amount Available(const FlavorResource& of) const;
  // What it could take if everything else ended: Kueue's "maximum capacity".
  Amount Potential(const FlavorResource& of) const;

 private:
  friend class QuotaTree;

  Amount Kept(const FlavorResource& of) const;
  Amount Headroom(const FlavorResource& of) const;
  void Charge(const FlavorResource& of, Amount amount);

  Text name_;
  const ClusterQueue* queue_ = nullptr;
  QuotaNode* parent_ = nullptr;
  std::vector<QuotaNode*> children_;
  std::map<FlavorResource, ResourceQuota> quotas_;
  QuotaAmounts subtree_;
  QuotaAmounts used_;
  std::size_t queue_count_ = 0;
  bool is_summed_ = false;
};

// All ClusterQueues and cohorts. A cohort's sums are worked out when one of its members is first asked for.
// Must not outlive its snapshot.
class QuotaTree {
 public:
  explicit QuotaTree(const Snapshot& snapshot);
  QuotaTree(const QuotaTree&) = delete;
  QuotaTree& operator=(const QuotaTree&) = delete;

  // Null if there is no such ClusterQueue.
  const QuotaNode* FindQueue(const Text& name);
  // The cohorts that have no parent, then the queues that have no cohort.
  std::vector<const QuotaNode*> Roots();
  // To ask "what if": charges `times` of `amounts` to a queue. A negative `times` gives them back.
  void Charge(const Text& queue, const QuotaAmounts& amounts, Amount times);

 private:
  QuotaNode& CohortNamed(const Text& name);
  void Sum(QuotaNode& node);

  const Snapshot* snapshot_;
  std::map<Text, QuotaNode> queues_;
  std::map<Text, QuotaNode> cohorts_;
};

}  // namespace runlens
