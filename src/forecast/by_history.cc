#include "forecast/by_history.h"
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include "forecast/arrivals.h"
#include "forecast/future.h"

namespace runlens {

namespace {

using Ground = Future::Ground;

constexpr std::size_t kFutures = 31;  // A prime, so that any stride visits each of them.
constexpr std::size_t kLeftOut = 3;   // At each end of the range, which leaves about four fifths.
// Runs of one queue and size tend to be all long or all short, and this share of them is drawn together.
constexpr double kShareTogether = 0.6;
// In each future of so many, the runs that have no like do not end at all.
constexpr std::size_t kEndlessEvery = 5;
// The range is widened by this much of the wait, since even runs that are all alike do not end to the second.
constexpr double kMargin = 0.05;
// Its start is also brought forward by this power of the number of ends that come first. The further down a long line,
// the less its runs are like those that have been seen, and a flood of submissions is most often of short runs.
constexpr double kEarlyDrift = 0.06;

// SplitMix64, which is the same with every library.
std::uint64_t Scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

std::uint64_t SeedOf(std::string_view name) {
  std::uint64_t seed = 0;
  for (const char letter : name) seed = (seed * 131) + static_cast<unsigned char>(letter);
  return Scramble(seed);
}

double FractionOf(std::uint64_t seed) { return (static_cast<double>(Scramble(seed) >> 32U) + 0.5) / 0x1p32; }

// Over all futures, each seed gets one quantile from each of as many equal slices.
double QuantileIn(std::size_t future, std::uint64_t seed) {
  const std::uint64_t slice = (((1 + (seed % (kFutures - 1))) * future) + (seed >> 32U)) % kFutures;
  return (static_cast<double>(slice) + FractionOf(seed + future)) / kFutures;
}

// By how much a run's time left differs from what its pace says. It seldom speeds up much, but it can slow down, and
// its last checkpoint and evaluation are still to come.
double StretchOfPace(double quantile) {
  const double above = quantile - 0.5;
  return above < 0 ? 1 + (0.3 * above) : 1 + (2 * above * above);
}

Future::End DrawEnd(std::size_t future, Timings& timings, Time now, const Workload& workload, Time admitted_at) {
  const Timing& timing = timings.Of(workload);
  const Time due_at = timings.DueAt(workload, admitted_at);
  if (timing.is_service) return {due_at, Ground::kGuess};
  const std::uint64_t own = SeedOf(workload.uid.empty() ? workload.name : workload.uid);
  if (IsSet(timing.expected_end) && !IsSet(admitted_at)) {
    const Time end = now + std::chrono::floor<std::chrono::seconds>((timing.expected_end - now) *
                                                                    StretchOfPace(QuantileIn(future, own)));
    return due_at <= end ? Future::End{due_at, Ground::kLimit} : Future::End{end, Ground::kProgress};
  }
  const TimeLeft& left = timings.TimeLeftOf(workload, admitted_at);
  if (!left.is_known() && future % kEndlessEvery == 0) return {due_at, Ground::kGuess};
  const std::uint64_t shared = Scramble(SeedOf(timing.traits.cluster_queue) + timing.traits.gpus);
  const double quantile = QuantileIn(future, FractionOf(~own + future) < kShareTogether ? shared : own);
  const Time at = std::max(now, admitted_at) + left.At(quantile);
  if (left.is_known() && due_at <= at) return {due_at, Ground::kLimit};
  return {std::min(due_at, at), left.IsGuess(quantile) ? Ground::kGuess : Ground::kHistory};
}

// The UID of the one that it follows in at least two futures of three.
Text UsualLastToEnd(const std::vector<Future::Start>& starts) {
  std::map<const Workload*, std::size_t> counts;
  for (const Future::Start& start : starts) {
    if (start.after != nullptr && 3 * ++counts[start.after] >= 2 * starts.size()) return start.after->uid;
  }
  return {};
}

std::optional<ExpectedStart> RangeOf(std::vector<Future::Start> starts, Time now) {
  std::ranges::sort(starts, {}, &Future::Start::at);
  const Future::Start& latest = starts[kFutures - 1 - kLeftOut];
  const auto resting_on = [&](Ground ground) {
    return static_cast<std::size_t>(std::ranges::count(starts, ground, &Future::Start::ground));
  };
  const bool is_by_progress = resting_on(Ground::kProgress) > resting_on(Ground::kHistory);
  if (latest.at == kNoTime || 2 * resting_on(Ground::kGuess) > kFutures) return std::nullopt;
  const auto ends = static_cast<double>(std::max<std::size_t>(starts[kFutures / 2].ends_before, 1));
  const auto stretch = [now](Time at, double by) {
    return now + std::chrono::floor<std::chrono::seconds>((at - now) * by);
  };
  return ExpectedStart{.earliest = stretch(starts[kLeftOut].at, (1 - kMargin) / std::pow(ends, kEarlyDrift)),
                       .likely = starts[kFutures / 2].at,
                       .latest = latest.ground == Ground::kLimit ? latest.at : stretch(latest.at, 1 + kMargin),
                       .basis = is_by_progress ? ExpectedStart::Basis::kProgress : ExpectedStart::Basis::kHistory,
                       .after = UsualLastToEnd(starts)};
}

}  // namespace

std::vector<std::optional<ExpectedStart>> StartsByHistory(const Simulator& simulator, Timings& timings,
                                                          std::span<const Workload* const> wanted) {
  std::vector<std::optional<ExpectedStart>> ranges(wanted.size());
  const auto shows_progress = [&](const Workload* holder) { return IsSet(timings.Of(*holder).expected_end); };
  const bool has_history = timings.history().knows_any();
  if (!has_history && std::ranges::none_of(simulator.Holders(), shows_progress)) return ranges;
  const Time now = simulator.now();
  Arrivals arrivals(simulator, timings);
  std::vector<std::vector<Future::Start>> starts(wanted.size());
  std::vector<std::size_t> misses(wanted.size());
  for (std::size_t number = 0; number < kFutures; ++number) {
    const Future future{.most_events = timings.most_events(),
                        .end_of = std::bind_front(DrawEnd, number, std::ref(timings), now),
                        .next_arrival = arrivals.From(QuantileIn(number, SeedOf("arrivals")))};
    const PlayedFuture played = Play(simulator, future, wanted);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      starts[i].push_back(played.starts[i]);
      misses[i] += played.starts[i].at == kNoTime ? 1 : 0;
    }
    if (std::ranges::all_of(misses, [](std::size_t count) { return count > kLeftOut; })) return ranges;
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    ranges[i] = RangeOf(std::move(starts[i]), now);
    if (!has_history && ranges[i] && ranges[i]->basis != ExpectedStart::Basis::kProgress) ranges[i].reset();
  }
  return ranges;
}

}  // namespace runlens
