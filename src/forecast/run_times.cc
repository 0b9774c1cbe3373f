#include "forecast/run_times.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct Likeness {
  bool same_family = false;  // And namespace.
  bool same_size = false;
};

// All within one ClusterQueue. The first that has enough runs is used.
constexpr Likeness kLikenesses[] = {{true, true}, {true, false}, {false, true}, {false, false}};
constexpr std::size_t kFewestLikeRuns = 5;
// Any number of runs of one program tell nothing about another program. A mix of programs does.
constexpr std::size_t kFewestFamilies = 3;
constexpr std::size_t kMostLikeRuns = 60;
constexpr std::size_t kMostRunsLookedAt = 1000;
// The run at this place counts half as much as the nearest.
constexpr double kHalfWeightPlace = 3.0;
// Of a run shorter than all that were seen, and of one longer.
constexpr double kUnseenWeight = 0.3;
// Past the longest that was seen, the times have a Pareto tail.
constexpr double kTailPower = 0.5;
constexpr double kShortestGuess = 3600;
constexpr double kLongestTime = 10 * 365 * 86400.0;

double SecondsIn(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// Kubernetes makes the end of a generated name from consonants and digits.
bool IsGenerated(std::string_view word) {
  return word.size() >= 5 && word.find_first_not_of("bcdfghjklmnpqrstvwxz2456789") == std::string_view::npos;
}

bool IsHash(std::string_view word) {
  return word.size() >= 5 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

auto KeyOf(std::size_t level, const RunTraits& traits) {
  const Likeness likeness = kLikenesses[level];
  return std::tuple(level, traits.cluster_queue, likeness.same_family ? traits.ns : Text(),
                    likeness.same_family ? traits.family : Text(), likeness.same_size ? traits.gpus : 0);
}

bool IsEnough(Likeness likeness, const std::vector<const TimedRun*>& group) {
  std::size_t ended = 0;
  std::set<std::pair<Text, Text>> families;
  for (const TimedRun* run : group) {
    if (!run->has_ended) continue;
    families.emplace(run->traits.ns, run->traits.family);
    if (++ended >= kFewestLikeRuns && (likeness.same_family || families.size() >= kFewestFamilies)) return true;
  }
  return false;
}

Time SubmissionOf(const TimedRun* run) { return run->traits.submitted_at; }

// Runs that were submitted together tend to be one sweep, so the nearest in time are the likeliest.
std::vector<const TimedRun*> NearestThatOutlasted(const std::vector<const TimedRun*>& group, Time at, Duration age) {
  std::vector<const TimedRun*> nearest;
  auto later = std::ranges::lower_bound(group, at, {}, SubmissionOf);
  auto earlier = std::make_reverse_iterator(later);
  std::size_t ended = 0;
  for (std::size_t left = std::min(group.size(), kMostRunsLookedAt); left > 0 && ended < kMostLikeRuns; --left) {
    const bool goes_back =
        later == group.end() || (earlier != group.rend() && at - SubmissionOf(*earlier) <= SubmissionOf(*later) - at);
    const TimedRun* run = goes_back ? *earlier++ : *later++;
    if (run->held <= age) continue;
    nearest.push_back(run);
    ended += run->has_ended ? 1 : 0;
  }
  return nearest;
}

}  // namespace

Text FamilyOf(std::string_view name) {
  std::vector<std::string> words;
  for (const std::string_view part : Split(name, '-')) {
    const std::string_view word = part.substr(0, part.find_first_of("0123456789"));
    if (!word.empty() && (words.empty() || (!IsGenerated(part) && !IsHash(part)))) words.emplace_back(word);
  }
  return Join(words, "-");
}

// The Kaplan-Meier estimate, with weights.
TimeLeft::TimeLeft(Duration age, std::span<const TimedRun* const> like) : age_(SecondsIn(age)) {
  std::vector<std::pair<const TimedRun*, double>> weighted;
  double total = 2 * kUnseenWeight;
  double place = 0;
  for (const TimedRun* run : like) {
    total += weighted.emplace_back(run, kHalfWeightPlace / (kHalfWeightPlace + place)).second;
    place += run->has_ended ? 1 : 0;
    longest_ = std::max(longest_, SecondsIn(run->held));
  }
  std::ranges::stable_sort(weighted, {},
                           [](const auto& one) { return std::pair(one.first->held, !one.first->has_ended); });
  double at_risk = total - kUnseenWeight;
  double surviving = at_risk / total;
  for (const auto& [run, weight] : weighted) {
    if (run->has_ended) {
      const double ending = surviving * weight / at_risk;
      points_.push_back({SecondsIn(run->held), 1 - surviving + (ending / 2)});
      surviving -= ending;
    }
    at_risk -= weight;
  }
}

Duration TimeLeft::At(double quantile) const {
  double end = 0;
  if (points_.empty()) {
    // With nothing to go by, it is as likely as not to last as long again.
    end = age_ + (std::max({age_, longest_, kShortestGuess}) * quantile / (1 - quantile));
  } else if (IsGuess(quantile)) {
    end = longest_ * std::pow((1 - points_.back().share) / (1 - quantile), kTailPower);
  } else {
    const auto above = std::ranges::lower_bound(points_, quantile, {}, &Point::share);
    const Point below = above == points_.begin() ? Point{age_, 0} : *std::prev(above);
    end = std::lerp(below.seconds, above->seconds, (quantile - below.share) / (above->share - below.share));
  }
  return std::chrono::seconds(std::llround(std::min(end - age_, kLongestTime)));
}

RunTimes::RunTimes(std::vector<TimedRun> runs) : runs_(std::move(runs)) {
  std::ranges::sort(runs_, {}, [](const TimedRun& run) {
    const RunTraits& traits = run.traits;
    return std::tie(traits.submitted_at, run.held, run.has_ended, traits.gpus, traits.cluster_queue, traits.ns,
                    traits.family);
  });
  for (const TimedRun& run : runs_) {
    if (!run.has_ended && run.held <= Duration()) continue;
    for (std::size_t level = 0; level < std::size(kLikenesses); ++level)
      groups_[KeyOf(level, run.traits)].push_back(&run);
  }
  std::erase_if(groups_,
                [](const auto& group) { return !IsEnough(kLikenesses[std::get<0>(group.first)], group.second); });
  knows_any_ = !groups_.empty();
}

TimeLeft RunTimes::Of(const RunTraits& traits, Duration age) const {
  for (std::size_t level = 0; level < std::size(kLikenesses); ++level) {
    const auto group = groups_.find(KeyOf(level, traits));
    if (group != groups_.end()) return {age, NearestThatOutlasted(group->second, traits.submitted_at, age)};
  }
  return {age, {}};
}

}  // namespace runlens
