#pragma once

#include <optional>
#include <string>
#include <vector>
#include "activity/pause.h"
#include "diagnose/inquiry.h"

namespace runlens {

// What the logs of a run's running containers show. It points into the inquiry's readings.
struct RunActivity {
  struct Source {
    const RunPod* member = nullptr;
    Text container;
  };

  // One for each log that was read: a few pods' while the run is seen to work, and otherwise up to 8 pods'.
  std::vector<const LogActivity*> logs;
  std::vector<Source> sources;
  std::size_t pods_read = 0;
  std::size_t pods_running = 0;
  std::string error;  // Why a log could not be read.

  std::optional<Progress> progress;
  // These two are known only if each log that was wanted could be read, and has times.
  Time quiet_since;
  std::optional<Pause> pause;
};

// Wishes for the logs that it lacks. Empty for a brief inquiry.
RunActivity InquireIntoActivity(Inquiry& inquiry);

// When the newest of its running containers started.
Time LastStartOf(const Run& run);
// Whether its pods are started again whenever they exit, as a server's are.
bool RunsForEver(const Run& run);

}  // namespace runlens
