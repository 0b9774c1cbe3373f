#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace runlens {

enum class Severity : std::uint8_t { kUnknown, kDebug, kInfo, kWarning, kError, kCritical };
inline constexpr std::string_view kSeverityNames[] = {"UNKNOWN", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"};
inline std::string_view SeverityName(Severity severity) { return kSeverityNames[static_cast<std::size_t>(severity)]; }

// The container that printed a line. What a store does not know stays empty.
struct LogOrigin {
  std::string ns;
  std::string pod;
  std::string container;
  std::string node;
  std::string role;
  std::optional<std::int32_t> rank;
  std::string run_id;  // Only where the logs of several runs are merged.

  std::string Name() const { return pod + "/" + container; }
};

using LogOriginPtr = std::shared_ptr<const LogOrigin>;

struct LogRecord {
  Time time;
  LogOriginPtr origin;       // Never null.
  std::uint64_t serial = 0;  // Tells apart the lines of one origin and time.
  Severity severity = Severity::kUnknown;
  bool truncated = false;
  std::string message;   // Valid UTF-8 whose only control characters are tabs and newlines. Not masked.
  std::string match;     // Where a search matched only what was cut off `message`: the text around that.
  std::uint64_t id = 0;  // Set where its time and serial do not identify it.

  // The same for the same line, in every process.
  std::uint64_t Id() const;
};

// A place in a container's log before which lines cannot be had.
struct LogGap {
  enum class Certainty : std::uint8_t { kCertain, kLikely, kPossible };

  LogOriginPtr origin;
  Time before;
  Certainty certainty = Certainty::kCertain;
  std::string message;
};

// Orders by time, then origin, then serial.
bool IsEarlier(const LogRecord& a, const LogRecord& b);

// A hash that every replica and version agrees on. Pass one result as the `seed` of the next to hash several parts.
std::uint64_t StableHash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace runlens
