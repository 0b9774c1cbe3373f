#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "history/identity/history_access.h"
#include "history/recording/outbox.h"

namespace runlens {

// Empties an outbox into a store, and removes what is past its retention. What cannot be written is kept, and tried
// again. Not thread-safe.
class HistoryWriter {
 public:
  enum class Outcome : std::uint8_t { kDone, kMoreToDo, kFailed, kStoreWasEmptied };

  // `outbox` and `history` must outlive it.
  HistoryWriter(Outbox& outbox, HistoryAccess& history, Duration retention)
      : outbox_(&outbox), history_(&history), retention_(retention) {}

  // One transaction at most. With nothing new it still writes every few seconds, or at once if `is_last`, to say that
  // runs are being recorded. The last write too removes some runs if that is due, but leaves the rest to the next
  // server.
  Outcome WriteSome(Time now, bool is_last);

 private:
  Result<void> Save(Database& database, const Outbox::Delivery& delivery, bool& was_emptied) const;

  Outbox* outbox_;
  HistoryAccess* history_;
  Duration retention_;
  std::optional<Outbox::Delivery> unwritten_;
  bool has_saved_watches_ = false;
  Time cutoff_;
  std::chrono::steady_clock::time_point next_heartbeat_at_;
  std::chrono::steady_clock::time_point next_removal_at_;
};

}  // namespace runlens
