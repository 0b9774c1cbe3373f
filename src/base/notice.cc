#include "base/notice.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <mutex>
#include <string>
#include <utility>

#include "base/io/files.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

void Write(const std::string& text, bool is_progress) {
  static std::mutex mutex;
  static bool progress_shown = false;
  const std::scoped_lock lock(mutex);
  const std::string wipe = std::exchange(progress_shown, is_progress) ? "\r\x1b[K" : "";
  // There is nowhere left to report a failure of standard error.
  static_cast<void>(WriteAll(STDERR_FILENO, wipe + text));
}

}  // namespace

void Notice(std::string_view message) { Write("runlens: " + Printable(message) + "\n", false); }

void Warn(std::string_view message) { Notice("warning: " + std::string(message)); }

bool StderrIsTerminal() { return isatty(STDERR_FILENO) == 1 && Environment("TERM") != "dumb"; }

void ShowProgress(std::string_view message) {
  if (!StderrIsTerminal()) return;
  winsize size{};
  const bool knows_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  Write(FitToWidth(Printable(message), knows_width ? size.ws_col - 1U : 79U), true);
}

void ClearProgress() { Write("", false); }

}  // namespace runlens
