#include "admission/outlook.h"

#include <algorithm>

namespace runlens {
namespace {

constexpr std::size_t kMostTimelines = 4;
// Each round can try every class again, and the inventory's writer waits meanwhile.
constexpr std::size_t kMostTries = 200'000;

}  // namespace

Outlook::Outlook(const QueueSystem& system) : workloads_(system.workloads), simulator_(system) {
  for (const Workload* holder : simulator_.Holders()) {
    if (holder->TrueCondition("Evicted") != nullptr) opening_.stopped.push_back(holder);
  }
  opening_.decisions = simulator_.Schedule();
}

const std::vector<Holding>& Outlook::HoldingsOf(const FlavorResource& of) {
  const auto [known, is_new] = holdings_.try_emplace(of);
  std::vector<Holding>& holdings = known->second;
  if (!is_new) return holdings;
  for (const Workload* workload : workloads_) {
    const Amount amount = ChargeOf(*workload, of);
    if (amount > 0 && !workload->is_pending())
      holdings.push_back({workload, amount, &*charges_.insert(ChargeOf(*workload)).first});
  }
  std::ranges::stable_sort(holdings, std::greater(), &Holding::amount);
  return holdings;
}

std::optional<QuotaTurn> Outlook::TurnOf(const Workload& workload, const std::vector<const Workload*>& holders) {
  Timeline& timeline = TimelineOf(holders);
  while (!timeline.admissions.contains(&workload)) {
    if (timeline.ended == holders.size() || timeline.ended * simulator_.CountClasses() >= kMostTries)
      return std::nullopt;
    timeline.PlayRound();
  }
  const Timeline::Admission& admission = timeline.admissions.at(&workload);
  return QuotaTurn{std::span(timeline.rounds).first(admission.rounds), admission.standing};
}

Outlook::Timeline& Outlook::TimelineOf(const std::vector<const Workload*>& holders) {
  if (const auto known = std::ranges::find(timelines_, holders, &Timeline::holders); known != timelines_.end())
    return *known;
  if (timelines_.size() == kMostTimelines) timelines_.pop_back();
  return timelines_.emplace_front(Timeline{holders, simulator_});
}

void Outlook::Timeline::PlayRound() {
  Round& round = rounds.emplace_back();
  simulator.End(*round.stopped.emplace_back(holders[ended++]));
  round.decisions = simulator.Schedule();
  for (const Decision& decision : round.decisions) {
    if (decision.action == Decision::Action::kAdmitted && simulator.HoldsQuota(*decision.workload))
      admissions.try_emplace(decision.workload, Admission{rounds.size(), simulator.StandingOf(*decision.workload)});
  }
}

}  // namespace runlens
