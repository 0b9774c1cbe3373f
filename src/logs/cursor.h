#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "logs/store.h"

namespace runlens {

// What a caller hands back to get the next page. It names no pod, namespace or store to read: each request works
// those out afresh, so a forged cursor reaches nothing that its holder could not ask for.
struct LogCursor {
  Time since;  // The window of the first page, so that "the last 10 minutes" does not move.
  Time until;
  std::string position;

  // `subject` names the run and the store. With `filter` it ties the cursor to its question.
  std::string Encode(std::string_view subject, const LogFilter& filter) const;
  static Result<LogCursor> Decode(std::string_view text, std::string_view subject, const LogFilter& filter);
};

}  // namespace runlens
