#include "forecast/future.h"
#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace runlens {

namespace {

constexpr Duration kHorizon = std::chrono::days(60);

// The ends to come, by time and then in the order in which they were planned.
class Calendar {
 public:
  struct Entry {
    const Workload* workload;
    Future::Ground ground;
  };

  void Plan(const Workload& workload, Future::End end) {
    if (end.at == kNoTime) return;
    places_[&workload] = ends_.emplace(end.at, Entry{&workload, end.ground});
  }
  void Cancel(const Workload& workload) {
    if (const auto place = places_.extract(&workload)) ends_.erase(place.mapped());
  }
  Time next() const { return ends_.empty() ? kNoTime : ends_.begin()->first; }
  Entry TakeNext() {
    const Entry entry = ends_.begin()->second;
    Cancel(*entry.workload);
    return entry;
  }

 private:
  std::multimap<Time, Entry> ends_;
  std::unordered_map<const Workload*, std::multimap<Time, Entry>::iterator> places_;
};

}  // namespace

PlayedFuture Play(Simulator simulator, const Future& future, std::span<const Workload* const> wanted) {
  PlayedFuture played{.starts = std::vector<Future::Start>(wanted.size())};
  std::unordered_map<const Workload*, std::size_t> waiting;
  for (std::size_t i = 0; i < wanted.size(); ++i) waiting.emplace(wanted[i], i);
  Calendar calendar;
  for (const Workload* holder : simulator.Holders()) calendar.Plan(*holder, future.end_of(*holder, {}));

  const Time horizon = simulator.now() + kHorizon;
  Future::Arrival arrival = future.next_arrival ? future.next_arrival() : Future::Arrival();
  Future::Start start;
  for (std::size_t events = 0; events < future.most_events && !waiting.empty(); ++events) {
    const bool arrives = arrival.workload != nullptr && arrival.at < calendar.next();
    start.at = arrives ? arrival.at : calendar.next();
    if (start.at > horizon) break;
    simulator.AdvanceTo(start.at);
    if (arrives) {
      simulator.Submit(*std::exchange(arrival, future.next_arrival()).workload);
    } else {
      const auto [ending, ground] = calendar.TakeNext();
      simulator.End(*ending);
      played.ends.push_back(ending);
      start = {start.at, ending, ground, played.ends.size()};
    }
    for (const Decision& decision : simulator.Schedule()) {
      calendar.Cancel(*decision.workload);
      if (decision.action != Decision::Action::kAdmitted) continue;
      calendar.Plan(*decision.workload, future.end_of(*decision.workload, start.at));
      if (const auto started = waiting.extract(decision.workload)) played.starts[started.mapped()] = start;
    }
  }
  return played;
}

Future UsualFuture(Timings& timings, Time now) {
  return {.most_events = timings.most_events(), .end_of = [&timings, now](const Workload& workload, Time admitted_at) {
            const Time due_at = timings.DueAt(workload, admitted_at);
            const Time expected_end = timings.Of(workload).expected_end;
            if (IsSet(expected_end) && !IsSet(admitted_at)) return Future::End{std::min(due_at, expected_end)};
            const TimeLeft& left = timings.TimeLeftOf(workload, admitted_at);
            if (timings.Of(workload).is_service || !left.is_known()) return Future::End{due_at};
            return Future::End{std::min(due_at, std::max(now, admitted_at) + left.At(0.5))};
          }};
}

}  // namespace runlens
