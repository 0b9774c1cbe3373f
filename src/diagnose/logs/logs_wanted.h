#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "diagnose/logs/log_reading.h"
#include "model/pod.h"

// Rules do no I/O. One that needs logs says which, and is asked again once they have been read.
namespace runlens {

struct LogWish {
  PodPtr pod;
  Text container;
  bool previous = false;        // Its run before the last restart.
  bool last_line_only = false;  // To learn when it last printed.

  std::pair<Text, Text> key() const { return {pod->uid, container}; }
};

struct LogReading {
  std::optional<LogFinding> finding;  // Nothing if the log could not be read.
  Time last_line_at;                  // Not set if it printed nothing.
  std::string error;
};

using LogReadings = std::map<std::pair<Text, Text>, LogReading>;  // By LogWish::key.

}  // namespace runlens
