#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "activity/log_activity.h"

namespace runlens {

// What tqdm draws: "Epoch 2:  15%|#  | 370/2400 [00:22<02:04, 16.34it/s, loss=1.2]".
struct Bar {
  std::string label;
  std::optional<std::int64_t> count;  // Nothing if it is scaled, as bytes are.
  std::optional<std::int64_t> total;
  Duration elapsed{};
  std::string rate;  // With what follows it.
};

// What a terminal would have shown of a line at one moment.
struct Frame {
  std::string text;  // Printable, and never blank.
  std::optional<Bar> bar;
  Time at;                  // No earlier than it was written. Not set if the log does not tell.
  std::size_t bytes = 0;    // As it was written.
  bool is_redrawn = false;  // It was written without an end of line.
  bool is_nested = false;   // A bar that is drawn below another.
};

// Splits lines at carriage returns and after bars, and works out when each part was written.
std::vector<Frame> SplitIntoFrames(const LogTail& tail);

}  // namespace runlens
