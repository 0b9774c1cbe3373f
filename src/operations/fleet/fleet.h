#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>
#include <thread>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "history/store/marks.h"
#include "model/object.h"

namespace runlens {

struct Services;

// How long a cluster may take once another has answered. Zero is for ever.
struct FleetPatience {
  Duration first_reply = 5s;  // Its login included.
  Duration whole_answer = 20s;
};

// The clusters that this process answers for: one for each context. With only one, it adds no work. Thread-safe.
class Fleet {
 public:
  using Task = std::function<Result<void>(std::size_t index, const std::stop_token& stop)>;
  struct Duplicate {
    Services* services;
    Services* stand_in;  // Another context of the same cluster, which shows all that this one would.
  };

  // There must be at least one.
  explicit Fleet(std::vector<std::shared_ptr<Services>> members, FleetPatience patience = {});
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  bool has_several() const { return owned_.size() > 1; }
  // In the user's order, without those that DropDuplicates has dropped.
  const std::vector<Services*>& members() const { return members_; }
  const std::vector<Duplicate>& dropped() const { return dropped_; }
  Services& first() const { return *members_.front(); }
  // Those of these names, or all for none. kNotFound, listing the choices, for an unknown name.
  Result<std::vector<Services*>> Choose(const std::vector<std::string_view>& names) const;
  // The other clusters, each once.
  std::vector<Services*> PeersOf(const Services& services) const;

  // Runs `task` for all `clusters` at once, and returns when all are done. One that outlasts the patience is stopped,
  // and gets an error that says so.
  std::vector<Result<void>> AskEach(std::span<Services* const> clusters, const std::stop_token& stop, const Task& task);

  // Known once both have been asked something.
  bool AreOneCluster(const Services& a, const Services& b) const;
  // Those of `clusters` that add nothing to a question about `ns`, which is empty for each one's default.
  std::vector<Duplicate> DuplicatesAmong(std::span<Services* const> clusters, std::string_view ns) const;
  // Asks each cluster who it is, so that none is watched twice. Call it before any other thread uses the fleet.
  void DropDuplicates(const std::stop_token& stop);

  // As for one Cluster.
  void StartWatching(std::string_view ns, std::span<const Kind> kinds);
  bool IsWatching() const;
  // Whether some cluster has been read, and the others have been tried or have had their time.
  bool IsSynced() const;
  // Waits until that is so, or until all have failed. False if stopped first.
  bool AwaitFirstRead(const std::stop_token& stop) const;

 private:
  struct Contact {
    std::optional<Marks> marks;     // Set once it has replied.
    std::optional<Error> given_up;  // So that a command waits for it only once.
  };

  Contact ContactOf(const Services& services) const;
  bool HasReplied(const Services& services) const;
  void Identify(const Services& services, const std::stop_token& stop);
  Error GiveUpOn(const Services& services, Duration waited);
  bool WereAllTried() const;

  std::vector<std::shared_ptr<Services>> owned_;
  std::vector<Services*> members_;
  std::vector<Duplicate> dropped_;
  FleetPatience patience_;
  std::atomic<bool> has_answered_ = false;
  std::chrono::steady_clock::time_point watched_since_;
  mutable std::mutex mutex_;
  std::map<const Services*, Contact> contacts_;
  std::vector<std::jthread> identifiers_;  // Last, so that they end before what they use.
};

}  // namespace runlens
