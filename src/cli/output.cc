#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/io/files.h"
#include "base/text/strings.h"

namespace runlens {

Output::Output()
    : is_terminal_(isatty(STDOUT_FILENO) == 1),
      has_colour_(is_terminal_ && Environment("NO_COLOR").empty() && Environment("TERM") != "dumb") {
  winsize size{};
  if (is_terminal_ && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) width_ = size.ws_col;
  if (const auto columns = ParseInteger(Environment("COLUMNS")); columns > 0) width_ = *columns;
}

void Output::Write(std::string_view text) {
  constexpr std::size_t kBufferBytes = std::size_t{64} << 10U;
  buffer_ += text;
  // An error is kept for the caller's own Flush.
  if (buffer_.size() >= kBufferBytes) static_cast<void>(Flush());
}

Result<void> Output::Flush() {
  if (const Result<void> written = error_ ? Result<void>() : WriteAll(STDOUT_FILENO, buffer_); !written) {
    // The signal is otherwise ignored, for the sake of sockets.
    if (errno == EPIPE && std::signal(SIGPIPE, SIG_DFL) != SIG_ERR) std::raise(SIGPIPE);
    error_ = Wrap(written.error(), "write the output").value();
  }
  buffer_.clear();
  return error_ ? Result<void>(Failure(*error_)) : Result<void>();
}

std::string Output::Paint(std::string_view text, Colour colour) const {
  constexpr int kCodes[] = {0, 1, 2, 31, 32, 33, 34, 35, 36};
  if (!has_colour_ || colour == Colour::kNone) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(colour)], text);
}

}  // namespace runlens
