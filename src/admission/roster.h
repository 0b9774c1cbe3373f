#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "admission/fair_share.h"
#include "admission/queue_line.h"

namespace runlens {

// What all the copies of a simulation share: the queues, and every Workload that any of them has met. It only grows.
class Roster {
 public:
  explicit Roster(const QueueSystem& system);

  const KueueSettings& settings() const { return settings_; }
  bool settings_are_guessed() const { return settings_are_guessed_; }
  // For a feature gate that is on unless it is turned off.
  bool IsOn(std::string_view gate) const;
  const std::vector<const QuotaNode*>& roots() const { return roots_; }
  // Those of a root's queues that admit Workloads.
  const std::vector<const QuotaNode*>& ActiveQueuesOf(const QuotaNode& root) const { return active_[root.id()]; }
  std::size_t size() const { return contenders_.size(); }
  std::size_t class_count() const { return classes_.size(); }
  FairShares& shares() { return shares_; }
  // No Workload waits or holds quota on it yet.
  Board NewBoard();

  // Null if its LocalQueue or ClusterQueue is missing.
  const QuotaNode* QueueOf(const Workload& workload);
  // See UnsampledUsage. It must have a LocalQueue.
  double UnsampledUsageOf(const Workload& workload) const;
  const ResourceFlavor* FindFlavor(const Text& name) const;
  // Whether the namespace's labels, which its queue selects by, were not read.
  bool IsNamespaceInDoubt(const Contender& contender) const;

  // `place` is its place in the line, and `replaces` may be null.
  const Contender& Enroll(const Workload& workload, QueueEntry place, bool is_observed, const Workload* replaces);
  // Sets the demand of a contender that has a queue.
  const Demand& DemandFor(const Contender& contender);
  // What a contender holds by its own status. It must have a queue.
  const QuotaGrant& GrantInStatus(const Contender& contender);
  // What it holds once it is admitted with `assignment`, of which `charge` is the whole.
  const QuotaGrant& GrantFor(const Contender& contender, const Assignment& assignment, const QuotaCharge& charge);

 private:
  struct Feed {
    const LocalQueue* local;
    std::size_t feeder = 0;
  };

  // With a copy of what its first member asked for, since that one can be gone.
  struct KnownClass {
    DemandClass shared;
    std::int32_t priority;
    std::vector<PodSet> pod_sets;
    std::vector<PodSetRequests> requests;
  };

  struct ByCharge {
    bool operator()(const QuotaGrant& a, const QuotaGrant& b) const { return a.charge < b.charge; }
  };

  using GrantKey =
      std::tuple<const DemandClass*, std::vector<std::int32_t>, std::vector<const Demand::Option*>, QuotaCharge>;

  const Feed* FeedOf(const Workload& workload) const;
  std::optional<Standing::State> BarTo(const Workload& workload, const Feed* feed, const QuotaNode* queue) const;
  Demand MakeDemand(const Contender& contender) const;

  KueueSettings settings_;
  bool settings_are_guessed_;
  QuotaTree tree_;
  std::vector<const QuotaNode*> roots_;
  std::vector<std::vector<const QuotaNode*>> active_;  // By id.
  FairShares shares_;
  std::map<std::pair<Text, Text>, Feed> feeds_;
  std::map<Text, const ResourceFlavor*> flavors_;
  std::map<Text, const Namespace*> namespaces_;
  std::deque<Contender> contenders_;
  std::deque<KnownClass> classes_;
  std::vector<std::size_t> class_counts_;  // By id.
  std::unordered_multimap<std::size_t, const KnownClass*> classes_by_hash_;
  std::set<QuotaGrant, ByCharge> grants_in_status_;
  std::map<GrantKey, QuotaGrant, std::less<>> grants_;
};

// Whether Kueue admits Workloads to it, and takes victims from it.
bool IsActive(const ClusterQueue& queue);

}  // namespace runlens
