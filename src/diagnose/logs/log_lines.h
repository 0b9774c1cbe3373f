#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diagnose/logs/log_reading.h"

namespace runlens {

// A line as a person would read it, and who printed it.
struct CleanLine {
  enum class Level : std::uint8_t { kNone, kInfo, kWarning, kError, kFatal };

  Time at;
  std::string text;  // Printable and never blank. Without prefixes or indentation.
  std::size_t indent = 0;
  Level level = Level::kNone;
  std::size_t process = 0;  // Lines with the same prefix share a number. 0 stands for no prefix.
  std::optional<std::int32_t> rank;
};

// Splits at carriage returns and where an error is glued to a progress bar, and takes off escape sequences and the
// prefixes of launchers and loggers.
std::vector<CleanLine> CleanLines(std::span<const PrintedLine> lines);

}  // namespace runlens
