#include "diagnose/waiting/kueue/quota_forecast.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "admission/trial.h"
#include "base/text/wording.h"
#include "diagnose/restricted.h"
#include "diagnose/waiting/kueue/quota_holders.h"
#include "diagnose/words.h"
#include "inventory/accelerators.h"
#include "queues/refusal.h"

namespace runlens {
namespace {

using Workloads = std::vector<const Workload*>;

constexpr std::size_t kMostHoldersToTry = 16;

const Doubt* FindDoubt(const Prospect& prospect, Doubt::About about) {
  const auto found = std::ranges::find(prospect.doubts, about, &Doubt::about);
  return found == prospect.doubts.end() ? nullptr : &*found;
}

Phrase NameRunsOf(const Workloads& workloads, const Inquiry& inquiry) {
  const auto name = [&](std::size_t i) { return NameRunOf(*workloads[i], inquiry.run, inquiry.snapshot); };
  return ListRunNames(workloads, inquiry.run, 3, name);
}

bool GetsQuotaAfter(std::span<const Workload* const> ending, Simulator simulator, const Workload& workload) {
  for (const Workload* holder : ending) simulator.End(*holder);
  simulator.Schedule();
  return simulator.HoldsQuota(workload);
}

// Runs seldom end together, and others can take what each leaves.
bool GetsQuotaAfterEachInTurn(const Workloads& ending, Simulator simulator, const Workload& workload) {
  for (const Workload* holder : ending) {
    simulator.End(*holder);
    simulator.Schedule();
  }
  return simulator.HoldsQuota(workload);
}

// A holder whose end alone lets the Workload in, or none.
Workloads FindOneToEnd(const std::vector<Holding>& holders, const Simulator& simulator, const Workload& workload) {
  std::set<std::tuple<const QuotaAmounts*, std::int32_t, std::string_view>> tried;  // A sweep's runs are alike.
  for (const auto& [holder, amount, charge] : holders) {
    if (tried.size() == kMostHoldersToTry) break;
    const bool is_new = tried.insert({charge, holder->priority, holder->cluster_queue.view()}).second;
    if (is_new && GetsQuotaAfter({&holder, 1}, simulator, workload)) return {holder};
  }
  return {};
}

// Several whose end at the same time lets it in, of which none can be spared. Empty if none are found.
Workloads FindSeveralToEnd(const Workloads& holders, const Simulator& simulator, const Workload& workload) {
  const auto suffice = [&](std::span<const Workload* const> ending) {
    return GetsQuotaAfter(ending, simulator, workload);
  };
  std::size_t enough = 2;
  while (enough <= holders.size() && !suffice(std::span(holders).first(enough))) ++enough;
  if (enough > holders.size()) return {};
  Workloads ending(holders.begin(), holders.begin() + static_cast<std::ptrdiff_t>(enough));
  for (std::size_t i = enough - 1; i-- > 0;) {
    Workloads fewer = ending;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (suffice(fewer)) ending = std::move(fewer);
  }
  return ending;
}

std::string DescribePods(const PodSet& set, std::int64_t count) {
  const Resources& requests = set.spec->requests;
  const auto gpus =
      std::ranges::find_if(requests, [](const Resources::Entry& e) { return e.second > 0 && IsAccelerator(e.first); });
  const std::string pods = count == 1 ? "its pod" : "its " + Count(count, "pod");
  return gpus == requests.end() ? pods : fmt::format("{} of {}", pods, AmountInWords(gpus->first, gpus->second));
}

// Why its pods would find no nodes. Nothing if they would, or if the nodes cannot be seen.
std::optional<Phrase> NodeObstacleIn(const Prospect& prospect, const Workload& workload, const Run& run) {
  if (!prospect.placement) return std::nullopt;
  const Placement& placement = *prospect.placement;
  if (placement.outcome == Placement::Outcome::kPlaced || placement.outcome == Placement::Outcome::kUnknown)
    return std::nullopt;
  const std::string pods = DescribePods(workload.pod_sets[placement.pod_set], placement.wanted);
  const Phrase placed = AboutNodes(std::to_string(placement.placed), "some");
  Phrase obstacle = placement.placed == 0 ? Say("no node would have room for {}", pods)
                                          : Say("the nodes would have room for only {} of {}", placed, pods);
  if (placement.outcome == Placement::Outcome::kTooMany)
    obstacle = Say("even when empty, the nodes can hold only {} of {}", placed, pods);
  if (placement.outcome == Placement::Outcome::kFitsNoNode) {
    obstacle =
        placement.resource.empty()
            ? Say("no node suits {}", pods)
            : Say("a pod needs {}, and no node that suits it has {}", AmountInWords(placement.resource, placement.need),
                  AboutNodes("more than " + FormatAmount(placement.resource, placement.most), "that much"));
  }
  std::vector<Phrase> takers;
  takers.reserve(placement.takers.size());
  for (const Run* taker : placement.takers) takers.push_back(NameRun(*taker, run));
  if (!takers.empty()) obstacle += Say(", as {} would take the room first", ListRunNames(takers, run, 2));
  if (const Doubt* scaler = FindDoubt(prospect, Doubt::About::kAutoscaler))
    obstacle += Say(", unless {} adds nodes", AboutNodes(scaler->subject.str(), "an autoscaler"));
  return obstacle;
}

bool IsPlaced(const Prospect& prospect) {
  return prospect.placement && prospect.placement->outcome == Placement::Outcome::kPlaced;
}

// `when` is "once train ends".
Phrase Promise(const Prospect& prospect, const Applicant& applicant, Phrase when) {
  const Standing& standing = prospect.standing;
  Workloads victims = standing.victims;
  std::erase_if(victims, [](const Workload* victim) { return !victim->holds_quota(); });
  if (!victims.empty()) when += Say(", by preempting {}", NameRunsOf(victims, applicant.inquiry));
  std::int64_t admitted = 0;
  std::int64_t declared = 0;
  for (std::size_t i = 0; i < standing.grants.size(); ++i) {
    const PodSet& set = applicant.workload.pod_sets[i];
    admitted += set.min_count ? standing.grants[i].count : set.count;
    declared += set.count;
  }
  if (admitted < declared) when += Say(", with {} of its {}", admitted, Count(declared, "pod"));
  if (const std::optional<Phrase> obstacle = NodeObstacleIn(prospect, applicant.workload, applicant.inquiry.run))
    return Say("It gets its quota {}, but quota alone will not be enough: {}.", when, *obstacle);
  if (const Doubt* check = FindDoubt(prospect, Doubt::About::kAdmissionCheck))
    return Say("It gets its quota {}, and then waits for {}.", when,
               AboutQuota("check " + check->subject.str(), "a check"));
  const bool is_sure = IsPlaced(prospect) && !AnyIsDecisive(prospect.doubts);
  return Say(
      is_sure ? "It fits {}, and then starts by itself." : "It gets its quota {}, with no need to submit it again.",
      when);
}

std::optional<Phrase> BlockedForGood(const Applicant& applicant, const QuotaNode& queue) {
  const Inquiry& inquiry = applicant.inquiry;
  if (!queue.queue()->is_strict()) return std::nullopt;
  for (const QueueEntry& entry : inquiry.surroundings.order().AheadOf(applicant.workload)) {
    if (FitToQuota(*entry.workload, queue, inquiry.snapshot).outcome <= QuotaFit::Outcome::kMustWait) continue;
    return Say(
        "{} is ahead in this StrictFIFO queue and can never fit. Nothing behind it starts until it is deleted or "
        "deactivated.",
        NameRunOf(*entry.workload, inquiry.run, inquiry.snapshot));
  }
  return std::nullopt;
}

Phrase OnceTheyEnd(const Workloads& ending, const Inquiry& inquiry) {
  return Say("once {} {}", NameRunsOf(ending, inquiry), ending.size() == 1 ? "ends" : "end");
}

Phrase PromiseAfterAFew(const Workloads& ending, const Applicant& applicant, Trial trial) {
  const Workload& workload = applicant.workload;
  Phrase when = OnceTheyEnd(ending, applicant.inquiry);
  const bool holds_in_turn =
      ending.size() == 1 || (GetsQuotaAfterEachInTurn(ending, trial.simulator(), workload) &&
                             GetsQuotaAfterEachInTurn({ending.rbegin(), ending.rend()}, trial.simulator(), workload));
  if (!holds_in_turn) when += " (at the same time; otherwise another run takes the quota that the first releases)";
  trial.End(ending);
  return Promise(trial.ProspectOf(workload), applicant, std::move(when));
}

Phrase PromiseAtItsTurn(const QuotaTurn& turn, const Applicant& applicant, const Trial& trial) {
  Workloads ending;
  for (const Round& round : turn.rounds) ending.insert(ending.end(), round.stopped.begin(), round.stopped.end());
  return Promise(trial.ProspectAt(turn, applicant.workload), applicant, OnceTheyEnd(ending, applicant.inquiry));
}

Phrase ForecastEndings(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, const Trial& trial,
                       Outlook& outlook) {
  const Inquiry& inquiry = applicant.inquiry;
  const Workload& workload = applicant.workload;
  if (std::optional<Phrase> blocked = BlockedForGood(applicant, queue)) return *std::move(blocked);
  std::vector<Holding> holdings = HoldersOfWhatIsShort(queue, fit, outlook);
  const Workload* replaced = ReplacedBy(workload, inquiry.snapshot);
  std::erase_if(holdings, [&](const Holding& holding) { return holding.workload == replaced; });
  const Workloads holders = WorkloadsOf(holdings);
  const bool are_few = holders.size() <= kMostHoldersToTry;
  Workloads ending = FindOneToEnd(holdings, trial.simulator(), workload);
  if (ending.empty() && are_few) ending = FindSeveralToEnd(holders, trial.simulator(), workload);
  if (!ending.empty()) return PromiseAfterAFew(ending, applicant, trial);
  // Many never end at the same time.
  if (const std::optional<QuotaTurn> turn = are_few ? std::nullopt : outlook.TurnOf(workload, holders))
    return PromiseAtItsTurn(*turn, applicant, trial);
  if (!inquiry.surroundings.order().AheadOf(workload).empty())
    return "It starts by itself, but only after runs ahead of it have had their turn.";
  return trial.simulator().Pending().size() > 1
             ? "It starts by itself once enough of the runs that use the quota end, unless another waiting run takes "
               "the quota first."
             : "It starts by itself once enough of the runs that use the quota end.";
}

// The Workload submitted again with fewer pods, or with its one pod set asking for less of what is short.
std::optional<Workload> Shrink(const Workload& workload, const QuotaFit::Shortage& shortage, bool by_pods) {
  const Text& resource = shortage.of.resource;
  const auto asks = [&](const PodSet& set) { return set.spec->requests.Get(resource) > 0; };
  if (std::ranges::count_if(workload.pod_sets, asks) != 1) return std::nullopt;
  Workload smaller;
  smaller.ns = workload.ns;
  smaller.local_queue = workload.local_queue;
  smaller.priority = workload.priority;
  smaller.pod_sets = workload.pod_sets;
  PodSet& set = *std::ranges::find_if(smaller.pod_sets, asks);
  const Amount each = set.spec->requests.Get(resource);
  const Amount fewer = shortage.available / (by_pods ? each : std::max(set.count, 1));
  if (fewer <= 0 || fewer >= (by_pods ? set.count : each)) return std::nullopt;
  if (by_pods) {
    set.count = static_cast<std::int32_t>(fewer);
    set.min_count.reset();
  } else {
    PodSpec spec = *set.spec;
    spec.requests[resource] = fewer;
    set.spec = std::make_shared<PodSpec>(std::move(spec));
  }
  // It is charged as before: Kueue's own sums have defaults and exclusions applied.
  for (const auto& [name, total] : workload.requests) {
    const auto before = std::ranges::find(workload.pod_sets, name, &PodSet::name);
    Resources& sums = smaller.requests.emplace_back(PodSetRequests{name, total}).total;
    if (name != set.name || before->count == 0) continue;
    for (const auto& [charged, amount] : total) sums[charged] = amount / before->count * set.count;
    sums[resource] = SaturatingMultiply(set.spec->requests.Get(resource), set.count);
  }
  return smaller;
}

std::optional<Phrase> ForecastSmallerRequest(const Applicant& applicant, const QuotaFit::Shortage& shortage,
                                             const Trial& trial) {
  const Text& resource = shortage.of.resource;
  const Workload* const withdrawn[] = {&applicant.workload};
  std::optional<Phrase> in_vain;
  for (const bool by_pods : {true, false}) {
    const std::optional<Workload> smaller = Shrink(applicant.workload, shortage, by_pods);
    if (!smaller) continue;
    Trial without_it = trial;
    without_it.End(withdrawn);
    const Prospect prospect = without_it.Submit(*smaller);
    const bool has_quota = prospect.standing.is_admitted() || prospect.standing.state == Standing::State::kNoTopology;
    if (!has_quota || !prospect.standing.victims.empty()) continue;
    const PodSet& set =
        *std::ranges::find_if(smaller->pod_sets, [&](const PodSet& s) { return s.spec->requests.Get(resource) > 0; });
    const std::string each = AmountInWords(resource, set.spec->requests.Get(resource));
    const std::string request = set.count == 1 ? each : fmt::format("{} of {}", Count(set.count, "pod"), each);
    const std::optional<Phrase> obstacle = NodeObstacleIn(prospect, *smaller, applicant.inquiry.run);
    if (!obstacle)
      return Say("Or submit it again with {}: that {} now.", request, IsPlaced(prospect) ? "fits" : "gets quota");
    in_vain = Say("With {} it would get quota now, but quota alone will not be enough: {}.", request, *obstacle);
  }
  return in_vain;
}

}  // namespace

void Forecast(const Applicant& applicant, const QuotaNode& queue, const QuotaFit& fit, Outlook& outlook,
              Verdict& verdict) {
  const Inquiry& inquiry = applicant.inquiry;
  const Workload& workload = applicant.workload;
  if (RefusalOf(workload) == Refusal::kPreempting) {
    verdict.next_steps.emplace_back(
        "Kueue is preempting other runs for it. It starts by itself once they have stopped.");
    return;
  }
  const Trial trial(inquiry.snapshot, outlook);
  const Prospect now = trial.ProspectOf(workload);
  const std::optional<Phrase> obstacle =
      now.standing.is_admitted() ? std::nullopt : NodeObstacleIn(now, workload, inquiry.run);
  if (obstacle) {
    verdict.next_steps.emplace_back(Say("Quota alone will not be enough: {}.", *obstacle));
    verdict.next_steps.emplace_back(MendOrResubmit(inquiry.run, "with pods that the nodes can hold"));
    return;
  }
  if (!inquiry.surroundings.order().SeesAllOf(queue.name()) || FindDoubt(now, Doubt::About::kRivals) != nullptr) {
    verdict.next_steps.emplace_back("It starts by itself once enough of the runs that use the quota end.");
    return;
  }
  if (now.standing.is_admitted()) {
    verdict.next_steps.emplace_back(Promise(now, applicant, "when Kueue next tries it"));
  } else {
    verdict.next_steps.emplace_back(ForecastEndings(applicant, queue, fit, trial, outlook));
    // A job that grows is running, and would lose its work.
    const QuotaFit::Shortage& shortage = fit.shortages.front();
    std::optional<Phrase> smaller =
        shortage.held > 0 ? std::nullopt : ForecastSmallerRequest(applicant, shortage, trial);
    if (smaller) verdict.next_steps.emplace_back(*std::move(smaller));
  }
  if (!inquiry.snapshot.WasRead(Kind::kNode) || !inquiry.snapshot.WasRead(Kind::kPod))
    verdict.errors.emplace_back("not all nodes and pods were read, so whether a node has room for it was not checked");
}

}  // namespace runlens
