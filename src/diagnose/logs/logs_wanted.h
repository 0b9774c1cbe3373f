#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "activity/log_activity.h"
#include "diagnose/logs/log_reading.h"
#include "model/pod.h"

// Rules do no I/O. One that needs logs says which, and is asked again once they have been read.
namespace runlens {

struct LogWish {
  PodPtr pod;
  Text container;
  bool previous = false;         // Its run before the last restart.
  bool is_for_activity = false;  // To learn how it gets on, not how it died.

  using Key = std::tuple<Text, Text, bool>;
  Key key() const { return {pod->uid, container, is_for_activity}; }
};

struct LogReading {
  std::optional<LogFinding> finding;    // Nothing if the log could not be read.
  std::optional<LogActivity> activity;  // In place of that, if it was wished for.
  std::string error;
};

using LogReadings = std::map<LogWish::Key, LogReading>;

}  // namespace runlens
