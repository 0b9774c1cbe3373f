#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include <algorithm>
#include "base/text/text.h"
#include "base/time.h"
#include "model/labels.h"

// How long a run will hold its quota, going by how long like runs held theirs.
namespace runlens {

// What makes two runs alike.
struct RunTraits {
  Text cluster_queue;
  Text ns;
  Text family;  // FamilyOf its name.
  Amount gpus = 0;
  Time submitted_at;
};

// A name without the parts that tell one submission from the next: "sweep-lr3-x7k2p" gives "sweep-lr".
Text FamilyOf(std::string_view name);

struct TimedRun {
  RunTraits traits;
  Duration held{};        // From its admission until its end, or until now.
  bool has_ended = true;  // One that goes on still tells that such runs can last this long.
  Text uid;               // Of the run.
};

// Of the runs that have ended in one ClusterQueue, a forecast goes by the newest so many.
inline constexpr std::size_t kMostPastRuns = 300;
// The same for each of the `queues` of a cohort tree, of which each gives fewer if they are many.
inline std::size_t PastRunsOfEach(std::size_t queues) { return std::min(kMostPastRuns, 5 * kMostPastRuns / queues); }

// A distribution of the time for which a run will go on.
class TimeLeft {
 public:
  // `like` have all outlasted `age`, and the likeliest come first. With none that has ended, all of it is a guess.
  TimeLeft(Duration age, std::span<const TimedRun* const> like);

  // For a `quantile` between 0 and 1, both left out.
  Duration At(double quantile) const;
  // Whether no like run has been seen to end that late.
  bool IsGuess(double quantile) const { return points_.empty() || quantile > points_.back().share; }
  bool is_known() const { return !points_.empty(); }

 private:
  struct Point {
    double seconds = 0;  // Since its admission.
    double share = 0;    // Of the runs, that have ended by then.
  };

  double age_ = 0;
  double longest_ = 0;
  std::vector<Point> points_;
};

class RunTimes {
 public:
  explicit RunTimes(std::vector<TimedRun> runs);
  RunTimes(const RunTimes&) = delete;
  RunTimes& operator=(const RunTimes&) = delete;

  // For a run that was admitted `age` ago.
  TimeLeft Of(const RunTraits& traits, Duration age) const;
  // Whether any run's time could be told.
  bool knows_any() const { return knows_any_; }
  // Oldest submission first.
  std::span<const TimedRun> runs() const { return runs_; }

 private:
  using Key = std::tuple<std::size_t, Text, Text, Text, Amount>;

  std::vector<TimedRun> runs_;
  std::map<Key, std::vector<const TimedRun*>> groups_;  // Only those that are enough to go by.
  bool knows_any_ = false;
};

}  // namespace runlens
