#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <vector>

#include "admission/simulator.h"
#include "queues/flavor_assigner.h"
#include "queues/refusal.h"

namespace runlens {

// What a Workload holds. Those that hold the same share one, which the roster keeps.
struct QuotaGrant {
  QuotaCharge charge;
  std::vector<PodSetGrant> pod_sets;  // Empty where the Workload's own status has them.
};

// Stands for all the Workloads of a queue that would fare alike, so that one refusal serves for all.
struct DemandClass {
  std::size_t id = 0;  // From 0 in each queue.
  Demand demand;
};

// What never changes about a Workload in a simulation.
struct Contender {
  const Workload* workload = nullptr;
  const QuotaNode* queue = nullptr;  // Null if it has none.
  std::size_t feeder = 0;            // In its queue's line.
  QueueEntry place;
  std::optional<Standing::State> bar;  // What keeps it out of the line.
  Refusal refusal = Refusal::kNone;
  const Workload* replaces = nullptr;
  bool is_observed = false;                     // Else it was submitted to the simulation.
  mutable const DemandClass* demand = nullptr;  // Set when it first waits.

  std::int32_t priority() const { return place.priority; }
};

// Plain words alone, so that a line of thousands is copied and shifted in one go.
struct QuotaHolder {
  const Workload* workload;
  const Contender* contender;
  Time reserved_at;
  const QuotaGrant* grant;

  const QuotaCharge& charge() const { return grant->charge; }
  // The lowest priority, and then the newest, is preempted first.
  bool operator<(const QuotaHolder& other) const;
};

// The Workloads of one ClusterQueue. One that was refused is parked, and passed over until quota is given back.
class QueueLine {
 public:
  // Under admission fair sharing each LocalQueue is a feeder. Otherwise feeder 0 has all.
  std::size_t AddFeeder(double weight, double consumed);
  std::size_t feeder_count() const { return feeders_.size(); }
  double UsageOf(std::size_t feeder) const;
  double& consumed(std::size_t feeder) { return feeders_[feeder].consumed; }

  // The contender's demand must be set.
  void Enqueue(const Contender& contender, bool is_parked = false);
  void Dequeue(const Contender& contender);
  // The first that is not parked, or null.
  const Contender* Head() const;
  // With all of its class.
  void Park(const Contender& contender);
  void UnparkAll();
  // One that preempts goes before the others of a BestEffortFIFO queue until it is admitted.
  void Favor(const Contender& contender) { favored_ = &contender; }
  FlavorScan ScanOf(const Contender& contender) const;
  void SetScan(const Contender& contender, FlavorScan scan);
  std::vector<const Contender*> Waiters() const;
  const Contender* FindWaiter(const Workload& workload) const;

  void Hold(const QuotaHolder& holder);
  void Drop(const QuotaHolder& holder);
  auto holders() const { return std::views::reverse(holders_); }  // In order.
  const QuotaHolder* FindHolder(const Workload& workload) const;

  // The head of another queue for which quota was last kept from this one's.
  const Workload* held_back_by = nullptr;

 private:
  struct Waiter {
    const Workload* workload;
    const Contender* contender;
    std::uint64_t parked_in;  // A round.
  };

  struct Feeder {
    double weight = 1;
    double consumed = 0;
    std::vector<Waiter> waiters;      // In order.
    mutable std::size_t skipped = 0;  // So many at the front are known to be parked.
  };

  bool IsRefused(const Contender& contender) const;

  std::vector<Feeder> feeders_{1};
  std::uint64_t round_ = 1;                // Grows when all are unparked.
  std::vector<std::uint64_t> refused_in_;  // By class.
  const Contender* favored_ = nullptr;
  std::map<const Contender*, FlavorScan> scans_;
  std::vector<QuotaHolder> holders_;  // In reverse, so that a new one shifts few others.
};

// The part of a simulation that scheduling changes.
struct Board {
  QuotaUsage usage;
  std::vector<QueueLine> lines;  // By QuotaNode::id.

  QueueLine& LineOf(const QuotaNode& queue) { return lines[queue.id()]; }
  const QueueLine& LineOf(const QuotaNode& queue) const { return lines[queue.id()]; }
};

}  // namespace runlens
