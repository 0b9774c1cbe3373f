#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

enum class Colour : std::uint8_t { kNone, kBold, kDim, kRed, kGreen, kYellow, kBlue, kMagenta, kCyan };

// Standard output, buffered. It writes what it is given: make cluster text Printable first. Not thread-safe.
class Output {
 public:
  Output();

  void Write(std::string_view text);
  // Fails if any write has. When the reader of a pipe has gone, the process ends as by SIGPIPE.
  Result<void> Flush();

  bool is_terminal() const { return is_terminal_; }
  // Nothing for a pipe or a file, where lines are never cut, unless COLUMNS says otherwise.
  std::optional<std::size_t> width() const { return width_; }
  // `text` as it is, unless this is a terminal and NO_COLOR is not set.
  std::string Paint(std::string_view text, Colour colour) const;

 private:
  bool is_terminal_;
  bool has_colour_;
  std::optional<std::size_t> width_;
  std::string buffer_;
  std::optional<Error> error_;
};

}  // namespace runlens
