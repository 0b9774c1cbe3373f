#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "cluster/cluster.h"
#include "model/object.h"

namespace runlens {

class Database;
class HistoryStore;
struct HistoryChoice;
struct HistoryPlace;

inline constexpr Duration kPatienceOfLiveAnswers = 1s;

// Where answers about the past come from: nowhere, a store, or what a recording itself tells. It is the only way to a
// store, so that none is read or written for the wrong cluster. Thread-safe once it is wired.
class HistoryAccess {
 public:
  using Choice = std::shared_ptr<const HistoryChoice>;

  explicit HistoryAccess(Cluster& cluster) : cluster_(&cluster) {}

  // Contacts nothing yet.
  void Use(HistoryPlace place);
  // In place of any store.
  void UseRecording();
  // Null unless there can be a history that outlasts this process.
  const HistoryPlace* place() const { return place_.get(); }

  // That history. The first call asks the cluster who it is, so hold no snapshot. kNotFound if there is none.
  Result<Choice> Find(const std::stop_token& stop);
  // For an answer that can do without, and must not wait for a store that is down. Null then.
  std::shared_ptr<HistoryStore> FindIfWell();
  // Those of the stored runs, if they can be had quickly.
  std::vector<SystemNamespace> Namespaces();
  // For a question that only history can answer. kNotFound, saying how to get one, if there is none.
  Result<Choice> Open(const std::stop_token& stop);

  // Makes sure that the `systems` that `work` has news of are still the same clusters, with more requests if it
  // `is_thorough`, and then does it in one transaction. For one thread.
  Result<void> Write(const std::set<System>& systems, bool is_thorough,
                     const std::function<Result<void>(Database&)>& work);
  // Why the last write failed; empty if it did not.
  std::string problem() const;
  std::int64_t failed_writes() const;
  // `errors`, and why nothing is being recorded, if that is so.
  std::vector<std::string> WithProblem(std::vector<std::string> errors) const;

 private:
  Choice settled() const;
  Result<void> Confirm(System system, bool is_thorough);
  Result<void> TryToWrite(const std::set<System>& systems, bool is_thorough,
                          const std::function<Result<void>(Database&)>& work);

  Cluster* cluster_;
  std::shared_ptr<const HistoryPlace> place_;
  bool is_of_recording_ = false;
  std::mutex opening_mutex_;  // Held across I/O.
  Choice of_recording_;
  Choice guess_;  // For a server that has yet to reach its cluster.
  mutable std::mutex mutex_;
  Choice settled_;
  std::string refusal_;  // Why a server has no history for as long as it runs.
  std::string problem_;
  std::int64_t failed_writes_ = 0;
};

}  // namespace runlens
