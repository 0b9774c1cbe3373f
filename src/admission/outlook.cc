#include "admission/outlook.h"

#include <algorithm>

namespace runlens {
namespace {

constexpr std::size_t kMostTimelines = 4;
// Each round can try every class again. Past so many tries, the rounds grow instead, by a quarter each.
constexpr std::size_t kMostTriesOneByOne = 20'000;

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
    if (timeline.ended == holders.size()) return std::nullopt;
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
  const bool is_one_by_one = ended * simulator.CountClasses() < kMostTriesOneByOne;
  const std::size_t until = std::min(ended + 1 + (is_one_by_one ? 0 : ended / 4), holders.size());
  Round& round = rounds.emplace_back();
  for (; ended < until; ++ended) simulator.End(*round.stopped.emplace_back(holders[ended]));
  round.decisions = simulator.Schedule();
  for (const Decision& decision : round.decisions) {
    if (decision.action == Decision::Action::kAdmitted && simulator.HoldsQuota(*decision.workload))
      admissions.try_emplace(decision.workload, Admission{rounds.size(), simulator.StandingOf(*decision.workload)});
  }
}

}  // namespace runlens
