#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "admission/simulator.h"

namespace runlens {

// Some Workloads stop, and Kueue acts on that.
struct Round {
  std::vector<const Workload*> stopped;
  std::vector<Decision> decisions;
};

// When a Workload gets its quota.
struct QuotaTurn {
  std::span<const Round> rounds;  // All up to then. They last until the outlook is next asked.
  Standing standing;              // After the last of them.
};

// What one Workload has of one flavor and resource.
struct Holding {
  const Workload* workload;
  Amount amount;
  const QuotaAmounts* charge;  // All that it has. Equal charges have one address.
};

// What lies ahead in a queue system, as far as all its Workloads share that. It looks at no node: for that, see Trial.
// Like the simulators that are copied from it, it belongs to one thread at a time.
class Outlook {
 public:
  explicit Outlook(const QueueSystem& system);
  Outlook(const Outlook&) = delete;
  Outlook& operator=(const Outlook&) = delete;

  // What Kueue is about to do anyway, once the evicted have stopped, and the state after that.
  const Round& opening() const { return opening_; }
  const Simulator& simulator() const { return simulator_; }

  // Before the opening, the largest first.
  const std::vector<Holding>& HoldingsOf(const FlavorResource& of);
  // Its turn if `holders` end one after another. Nothing if it still waits once they all have, or once playing on
  // would take too long.
  std::optional<QuotaTurn> TurnOf(const Workload& workload, const std::vector<const Workload*>& holders);

 private:
  // Played only as far as it has been asked about.
  struct Timeline {
    struct Admission {
      std::size_t rounds = 0;
      Standing standing;
    };

    std::vector<const Workload*> holders;
    Simulator simulator;
    std::size_t ended = 0;
    std::vector<Round> rounds;
    std::unordered_map<const Workload*, Admission> admissions;  // The first of each.

    void PlayRound();
  };

  Timeline& TimelineOf(const std::vector<const Workload*>& holders);

  std::vector<const Workload*> workloads_;
  std::map<FlavorResource, std::vector<Holding>> holdings_;
  std::set<QuotaAmounts> charges_;
  Simulator simulator_;
  Round opening_;
  std::list<Timeline> timelines_;  // The newest first.
};

}  // namespace runlens
