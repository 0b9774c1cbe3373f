#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "logs/archives/archive.h"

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

  // Hands `sink` what is new in `entries`, which are in order and hold whole timestamps, and moves past it.
  // Returns whether it got to their end. Only a sink that reads newest first may fill up.
  bool GiveAll(std::span<ArchiveEntry> entries, bool newest_first, const EntrySink& sink);
};

}  // namespace runlens
