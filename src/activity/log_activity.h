#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include "activity/printed_line.h"
#include "model/progress.h"

namespace runlens {

// The end of a running container's log.
struct LogTail {
  std::span<const PrintedLine> lines;  // Oldest first.
  bool is_first_cut = false;           // The first line has lost its start, so its time is that of other text.
  // A bar's frames pile up in one line, under the time of the first. This is when the last was written, if known.
  Time last_write_at;
  Time now;
};

// How sure it is that a count which advances is that of the run's own work.
enum class Confidence : std::uint8_t { kNone, kLow, kFair, kHigh };

// How a counter has advanced so far.
struct Rhythm {
  Time last_advance_at;
  Duration usual_gap{};  // Between two advances that were printed.
  Duration longest_gap{};
  // How long it can advance unseen: containerd holds back a line that has no end yet.
  Duration held_back{};
  bool has_total = false;
  bool is_complete = false;
  bool is_at_milestone = false;  // At the end of an epoch or at a round number, and at no such one before.
};

struct RepeatedError {
  std::string line;  // Printable, and with secrets masked.
  std::size_t times = 0;
  Time first_at;
  Time last_at;
  bool is_retried = false;  // It says that it tries again.
};

// What one container's log shows of its work.
struct LogActivity {
  // What it has begun since its last step, and had not done before.
  enum class Sequel : std::uint8_t { kNothing, kSomethingElse, kSlowPhase, kEnd };

  std::optional<Progress> progress;
  Confidence confidence = Confidence::kNone;  // In `progress`.
  std::optional<Rhythm> rhythm;               // Only once it has advanced often enough to have one.
  // When it last printed anything but a heartbeat or an error that it had printed before. Not set if never.
  Time last_news_at;
  std::string last_news;       // Printable, and with secrets masked.
  bool has_chattered = false;  // It has printed such a line since.
  Sequel sequel = Sequel::kNothing;
  std::optional<RepeatedError> error;  // All that it has printed since.
};

// Finds the counter that advances. Set-up, downloads, loading, retries, evaluation and serving are not progress.
LogActivity ReadActivity(const LogTail& tail);

}  // namespace runlens
