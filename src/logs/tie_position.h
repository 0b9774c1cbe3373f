#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "logs/archive.h"

namespace runlens {

// How far a scan has got in a store that has no cursors and promises no order among lines of one timestamp.
struct TiePosition {
  Time time;  // The scan goes on at this timestamp.
  // Which lines of it were given: those with these serials, and all up to `through`. A few are listed, so that they
  // can be given in their natural order. Thousands would not fit a cursor, so they are given in the order of serials.
  std::vector<std::uint64_t> serials;
  std::optional<std::uint64_t> through;

  std::string Encode() const;
  static Result<TiePosition> Decode(std::string_view position);

  // Hands `sink` what is new in `tie`, which holds all lines of one timestamp, and moves to that timestamp or, once
  // it is used up, by `step` past it. With `may_stop`, the sink can fill up. Returns whether it still has room.
  bool Give(std::span<ArchiveEntry> tie, Duration step, bool may_stop, const EntrySink& sink);
};

}  // namespace runlens
