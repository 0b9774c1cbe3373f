#include "cluster/read_progress.h"

#include <utility>

#include "base/notice.h"
#include "base/time.h"

namespace runlens {

ReadProgress::ReadProgress(std::string source)
    : source_(std::move(source)), reporter_([this](const std::stop_token& stop) { Report(stop); }) {}

void ReadProgress::Report(const std::stop_token& stop) const {
  const Time started_at = SystemNow();
  // A log cannot take a line back, so it gets few; and none before data comes, so that a failure stays one line.
  const bool is_live = StderrIsTerminal();
  for (Duration wait = 1s; SleepFor(wait, stop);) {
    const std::size_t objects = objects_;
    const std::string line =
        fmt::format("reading {}: {} objects in {}", source_, objects, FormatAge(SystemNow() - started_at));
    if (is_live) ShowProgress(line);
    if (!is_live && objects > 0) Notice(line);
    wait = !is_live && objects > 0 ? Duration(10s) : Duration(200ms);
  }
  ClearProgress();
}

}  // namespace runlens
