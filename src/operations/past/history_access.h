#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"

namespace runlens {

class HistoryStore;
struct Services;

// Where answers about the past come from: nowhere, a store, or what a recording itself tells.
// Thread-safe once it is wired.
class HistoryAccess {
 public:
  // Also has the gate ask about the namespaces that only `store` still knows.
  void Use(std::shared_ptr<HistoryStore> store, Services& services);
  void UseRecording() { is_of_recording_ = true; }

  // Null unless there is one that outlasts this process.
  HistoryStore* store() const { return store_.get(); }
  // The same, but null too while it cannot be written: an answer that can do without must not wait for it.
  HistoryStore* store_if_well() const;
  // For a question that only history can answer. kNotFound, saying how to get one, if there is none.
  Result<std::shared_ptr<HistoryStore>> Open(Services& services, const std::stop_token& stop);
  // `errors`, and why nothing is being recorded, if that is so.
  std::vector<std::string> WithProblem(std::vector<std::string> errors) const;

 private:
  std::shared_ptr<HistoryStore> store_;
  bool is_of_recording_ = false;
  std::mutex mutex_;
  std::shared_ptr<HistoryStore> of_recording_;
};

}  // namespace runlens
