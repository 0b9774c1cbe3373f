#include "admission/standing.h"

#include <algorithm>

#include "admission/victim_search.h"

namespace runlens {
namespace {

std::vector<PodSetGrant> GrantsInStatus(const Workload& workload) {
  std::vector<PodSetGrant> grants;
  for (const PodSet& set : workload.pod_sets) {
    const auto given = std::ranges::find(workload.assignments, set.name, &PodSetAssignment::name);
    const bool is_given = given != workload.assignments.end();
    grants.push_back({is_given ? given->count.value_or(set.count) : 0, is_given ? given->flavors : Labels()});
  }
  return grants;
}

bool MayPreempt(const ClusterQueue& queue) {
  return Allows(queue.preemption.within_queue) || Allows(queue.preemption.reclaim_within_cohort);
}

void AddChecks(const ClusterQueue& queue, Standing& standing) {
  for (const CheckRule& check : queue.admission_checks) {
    const auto is_checked = [&](const Labels::Entry& given) {
      return std::ranges::count(check.flavors, given.second) > 0;
    };
    const auto has_checked_flavor = [&](const PodSetGrant& set) {
      return std::ranges::any_of(set.flavors, is_checked);
    };
    if (check.flavors.empty() || std::ranges::any_of(standing.grants, has_checked_flavor))
      standing.doubts.push_back({Doubt::About::kAdmissionCheck, check.name, true});
  }
}

bool AnyHolderIsUnready(const Board& board) {
  const auto is_unready = [](const QuotaHolder& holder) {
    const Workload& workload = *holder.contender->workload;
    return workload.is_admitted() && workload.TrueCondition("PodsReady") == nullptr;
  };
  return std::ranges::any_of(board.lines,
                             [&](const QueueLine& line) { return std::ranges::any_of(line.holders(), is_unready); });
}

// Those that hold whatever became of it.
void AddQueueDoubts(const Contender& contender, const Roster& roster, const Board& board, Standing& standing) {
  const QuotaNode& queue = *contender.queue;
  if (roster.IsNamespaceInDoubt(contender))
    standing.doubts.push_back({Doubt::About::kNamespace, contender.workload->ns, true});
  if (!roster.settings_are_guessed()) return;
  const auto doubt = [&](const char* setting) { standing.doubts.push_back({Doubt::About::kConfig, setting}); };
  if (roster.settings().fair_sharing && queue.parent() != nullptr &&
      Allows(queue.queue()->preemption.reclaim_within_cohort))
    doubt("fairSharing.preemptionStrategies");
  if (board.LineOf(queue).feeder_count() > 2) doubt("admissionFairSharing");
  if (!standing.fit.uncovered.empty()) doubt("resources");
  const Workload& workload = *contender.workload;
  const auto is_asked_for = [&](const ResourceTransformation& rule) {
    return std::ranges::any_of(workload.pod_sets,
                               [&](const PodSet& set) { return set.spec->requests.Get(rule.input) > 0; });
  };
  if (workload.requests.empty() && std::ranges::any_of(roster.settings().transformations, is_asked_for))
    standing.doubts.push_back({Doubt::About::kConfig, "resources.transformations", true});
}

Standing::State StateOf(const QuotaFit& fit) {
  using enum Standing::State;
  if (!fit.uncovered.empty()) return kUncovered;
  if (fit.outcome == QuotaFit::Outcome::kNoFlavor) return kNoFlavor;
  if (fit.outcome == QuotaFit::Outcome::kNeverFits) return kExceedsMaximum;
  return fit.outcome == QuotaFit::Outcome::kMustWait ? kShortOfQuota : kHeldBack;
}

}  // namespace

Standing StandingOfHolder(const QuotaHolder& holder, Roster& roster, const Board& board) {
  const Contender& contender = *holder.contender;
  Standing standing{.state = Standing::State::kAdmitted, .cluster_queue = contender.queue->name()};
  if (holder.grant->pod_sets.empty()) {
    standing.grants = GrantsInStatus(*contender.workload);
    return standing;
  }
  standing.grants = holder.grant->pod_sets;
  AddChecks(*contender.queue->queue(), standing);
  if (roster.settings().blocks_until_pods_ready && AnyHolderIsUnready(board))
    standing.doubts.push_back({Doubt::About::kPodsNotReady, {}, true});
  AddQueueDoubts(contender, roster, board, standing);
  return standing;
}

Standing StandingOfWaiter(const Contender& contender, Roster& roster, const Board& board) {
  const QueueLine& line = board.LineOf(*contender.queue);
  Standing standing{.cluster_queue = contender.queue->name(),
                    .fit = FitToQuota(roster.DemandFor(contender), board.usage)};
  standing.state = StateOf(standing.fit);
  const Contender* head = line.Head();
  const bool is_strict = contender.queue->queue()->is_strict();
  if (head != nullptr && head != &contender && is_strict) standing.head = head->workload;
  if (standing.state == Standing::State::kHeldBack) {
    if (standing.head == nullptr && head != nullptr) standing.head = line.held_back_by;
    if (standing.head != nullptr) standing.state = Standing::State::kBehindHead;
    if (standing.head == nullptr && contender.refusal == Refusal::kTopology)
      standing.state = Standing::State::kNoTopology;
  }
  AddQueueDoubts(contender, roster, board, standing);
  return standing;
}

Standing StandingOutsideLine(const Contender& contender, Roster& roster, const Board& board) {
  Standing standing{.state = contender.bar.value_or(Standing::State::kHeldBack)};
  if (contender.queue == nullptr) return standing;
  standing.cluster_queue = contender.queue->name();
  standing.fit = FitToQuota(roster.DemandFor(contender), board.usage);
  // Resuming its queue would not help one that can never fit there.
  if (!standing.can_never_be_admitted() && StateOf(standing.fit) >= Standing::State::kUncovered)
    standing.state = StateOf(standing.fit);
  return standing;
}

bool RestsOnRivals(const Contender& contender, const Standing& standing) {
  const ClusterQueue& queue = *contender.queue->queue();
  if (standing.is_admitted()) return !standing.victims.empty() || (queue.is_strict() && queue.state.pending > 0);
  return standing.state == Standing::State::kShortOfQuota && MayPreempt(queue);
}

}  // namespace runlens
