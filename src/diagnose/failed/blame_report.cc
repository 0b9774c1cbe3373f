#include "diagnose/failed/blame_report.h"

#include <algorithm>
#include <set>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "diagnose/failed/failure.h"
#include "diagnose/logs/log_evidence.h"
#include "diagnose/words.h"
#include "inventory/current_pods.h"
#include "inventory/multikueue.h"

namespace runlens {
namespace {

using BlameOrder = PodFault::BlameOrder;
using Faults = std::vector<const PodFault*>;

std::string_view NounFor(const RunPod& member) { return member.rank ? "rank" : "pod"; }

// "Ranks 0, 1 and 3", or "3 pods".
std::string NameAll(const Faults& faults) {
  std::set<std::int32_t> ranks;
  for (const PodFault* fault : faults) {
    if (fault->member->rank) ranks.insert(*fault->member->rank);
  }
  if (faults.size() == 1 && ranks.empty()) return faults.front()->pod().name.str();
  if (ranks.size() != faults.size() || ranks.size() > 6)
    return Count(std::ssize(faults), NounFor(*faults.front()->member));
  std::vector<std::string> numbers;
  for (const std::int32_t rank : ranks) numbers.push_back(std::to_string(rank));
  return fmt::format("{} {}", ranks.size() == 1 ? "Rank" : "Ranks", ListInWords(numbers, 6));
}

// "3 ranks", or "at least 3 ranks" if some logs that would tell were not read.
std::string CountHeard(const Blame& blame, std::size_t count, std::string_view noun) {
  return (blame.unheard > 0 ? "at least " : "") + Count(static_cast<std::int64_t>(count), noun);
}

// ", 8 to 11s later"
std::string HowMuchLater(const Faults& faults, const PodFault& culprit) {
  const auto ended_at = [](const PodFault* fault) {
    return fault->exit != nullptr ? fault->exit->finished_at - fault->clock_error : fault->at;
  };
  const auto [first, last] = std::ranges::minmax(faults, {}, ended_at);
  const Duration soonest = ended_at(first) - ended_at(&culprit);
  const Duration latest = ended_at(last) - ended_at(&culprit);
  if (soonest < 0s || latest < 1s) return "";
  if (FormatRoughly(soonest) == FormatRoughly(latest)) return fmt::format(", {} later", FormatRoughly(latest));
  return fmt::format(", {} to {} later", latest < 2min ? std::to_string(soonest / 1s) : FormatRoughly(soonest),
                     FormatRoughly(latest));
}

std::string HowTheyEnded(const Faults& faults) {
  const PodFault& first = *faults.front();
  const auto has_same_code = [&](const PodFault* fault) {
    return fault->exit != nullptr && fault->exit->exit_code == first.exit->exit_code;
  };
  std::string how = first.exit != nullptr && std::ranges::all_of(faults, has_same_code)
                        ? fmt::format("exited {}", first.exit->exit_code)
                        : "failed";
  const LogFinding* finding = first.finding();
  if (finding != nullptr && !finding->symptom.empty()) how += " on " + finding->symptom;
  return how;
}

Evidence Introduce(const RunPod& member, const PodFault* fault, std::string label, Evidence::Role role) {
  const Pod& pod = *member.pod;
  Phrase text(pod.name.str(), ReferTo(pod));
  if (member.rank) text += Say(" (rank {})", *member.rank);
  if (!member.rank && !member.role.empty() && !Contains(pod.name, member.role)) text += Say(" ({})", member.role);
  const std::string_view nowhere = MirrorsWorkersPod(pod) ? " on a worker" : ", which has no node";
  text += pod.node.empty() ? Phrase(nowhere) : Say(" on {}", NameNode(pod.node));
  if (fault != nullptr && fault->exit != nullptr) {
    text += Say(", exit {}", fault->exit->exit_code);
    if (IsSet(fault->exit->finished_at)) text += Say(" at {} UTC", FormatTimeOfDay(fault->exit->finished_at));
  }
  return {Evidence::kPod, std::move(label), std::move(text), role};
}

void AddTellingLine(const PodFault& fault, Verdict& verdict) {
  const LogFinding* finding = fault.finding();
  if (finding != nullptr && !finding->line.empty()) {
    QuoteFinding(*finding, {fault.pod().ns, fault.pod().name, fault.container->name}, "", verdict.evidence);
  } else if (finding != nullptr) {
    verdict.evidence.push_back({Evidence::kPod, "", "It printed nothing."});
  }
}

Step LogsCommand(const Inquiry& inquiry, const PodFault& fault) {
  const Run& run = inquiry.run;
  const RunPod& member = *fault.member;
  Step command = RunlensCommand("logs", run, inquiry.snapshot);
  if (run.pods.size() > 1) {
    const bool rank_is_enough = member.rank && std::ranges::count(run.pods, member.rank, &RunPod::rank) == 1;
    command.text += rank_is_enough ? Say(" --rank {}", *member.rank) : Say(" --pod {}", ShellWord(member.pod->name));
  }
  if (fault.container != nullptr && member.pod->spec->containers.size() > 1)
    command.text += Say(" -c {}", ShellWord(fault.container->name));
  return command;
}

void NoteUnreadLogs(const Blame& blame, Verdict& verdict) {
  const auto is_unread = [](const PodFault& fault) { return fault.log != nullptr && !fault.log->error.empty(); };
  const auto first = std::ranges::find_if(blame.faults, is_unread);
  if (first == blame.faults.end()) return;
  const std::int64_t count = std::ranges::count_if(blame.faults, is_unread);
  verdict.errors.push_back(fmt::format("could not read the log of {}, so the cause may be less exact: {}",
                                       count == 1 ? first->pod().name.str() : Count(count, "pod"), first->log->error));
}

Verdict ReportHang(const Inquiry& inquiry, const Blame& blame) {
  Faults waiting;
  for (const PodFault& fault : blame.faults) {
    if (fault.blame_order == BlameOrder::kVictim && fault.member != blame.silent && fault.is_current)
      waiting.push_back(&fault);
  }
  if (waiting.empty()) waiting.push_back(&blame.faults.front());
  // The rank that keeps the rendezvous knows how many came.
  std::ranges::stable_partition(waiting, [](const PodFault* fault) { return fault->finding()->joined.has_value(); });
  const PodFault& first = *waiting.front();
  const bool has_left = blame.silent != nullptr && blame.silent->health == PodHealth::kSucceeded;
  const std::string_view absence = has_left ? "exited 0 before the others were done" : "went silent";
  const std::string symptom = first.finding()->symptom.empty() ? "lost peers" : first.finding()->symptom;
  const std::string others = CountHeard(blame, waiting.size(), NounFor(*first.member));
  const Phrase reason = blame.silent == nullptr
                            ? Say("{} failed on {}, and no earlier failure was found", others, symptom)
                            : Say("{} {}, and {} failed on {}", NamePod(*blame.silent, inquiry.run),
                                  blame.silent->pod->node.empty() ? "has no node" : absence, others, symptom);
  Verdict verdict = FailureVerdict(inquiry, Cause::kCollectiveTimeout, reason, reason, first.at);
  if (blame.silent != nullptr) {
    const auto own = std::ranges::find(blame.faults, blame.silent, &PodFault::member);
    verdict.culprit = ReferTo(*blame.silent->pod);
    verdict.evidence.push_back(
        Introduce(*blame.silent, own == blame.faults.end() ? nullptr : &*own, "Culprit", Evidence::kCulprit));
  }
  verdict.evidence.push_back({Evidence::kPod, "Left waiting", Say("{} {}.", NameAll(waiting), HowTheyEnded(waiting))});
  AddTellingLine(first, verdict);
  for (const PodFault* fault : waiting) verdict.victims.push_back(fault->pod().name);
  verdict.next_steps = {
      blame.silent == nullptr
          ? "This happens when the network fails or a peer is gone. A retry may succeed; set NCCL_DEBUG=INFO to learn "
            "more."
          : "That pod hung, never started or lost its network. A retry may succeed, on another node if you can."};
  const std::int64_t gone = inquiry.run.pods_wanted - std::ssize(inquiry.run.pods);
  if (blame.silent == nullptr && gone > 0) {
    verdict.evidence.push_back({Evidence::kPod, "Gone",
                                Say("{} of its pods {} deleted with their logs, so the culprit may be missing.", gone,
                                    gone == 1 ? "was" : "were")});
  }
  const auto dials_itself = [&](const PodFault* fault) {
    // A connection that was closed had worked.
    const LogFinding* finding = fault->finding();
    return finding != nullptr && finding->peer_address.starts_with("127.") && !Contains(finding->line, " by peer");
  };
  const bool spans_nodes = inquiry.run.Nodes().size() > 1;
  if (blame.silent == nullptr && spans_nodes && std::ranges::any_of(waiting, dials_itself))
    verdict.next_steps = {
        "A peer gave a loopback address. Set the right network interface in GLOO_SOCKET_IFNAME or NCCL_SOCKET_IFNAME."};
  if (has_left)
    verdict.next_steps = {"Every rank must reach every collective. Check that all get the same number of batches."};
  if (const auto joined = first.finding()->joined;
      joined && joined->first == inquiry.run.pods_wanted && blame.silent == nullptr && gone <= 0) {
    verdict.next_steps = {
        Say("It waits for {} to join, but has {}. Set its launcher's number of nodes to match its pods.",
            joined->second, Count(joined->first, "pod"))};
  }
  if (blame.silent != nullptr && blame.silent->pod->node.empty()) {
    verdict.next_steps = {
        InPlace("The other pods fail only because this one is missing. The run recovers by itself once this pod is "
                "scheduled.")};
    return verdict;
  }
  verdict.next_steps.push_back(
      LogsCommand(inquiry, blame.silent == nullptr ? first : PodFault{.member = blame.silent}));
  return verdict;
}

// Who failed, in a sentence and in a table. A run's only pod needs no name in a table.
struct Subject {
  std::string full;
  std::string brief = full;
};

Subject NameSubject(const Run& run, const Blame& blame) {
  const RunPod& member = *blame.faults.front().member;
  const auto is_old = [&](const RunPod& other) { return other.is_current && IsOfOldRevision(run, *other.pod); };
  if (!is_old(member) && std::ranges::any_of(run.pods, is_old)) return {"its new version", "new version"};
  if (!blame.is_shared)
    return IsOnlyPod(member, run) ? Subject{NamePod(member, run), ""} : Subject{NamePod(member, run)};
  if (blame.alike < blame.faults.size() && blame.unheard > 0) {
    return {fmt::format("at least {} of its {}", blame.alike,
                        Count(static_cast<std::int64_t>(blame.alike + blame.unheard), NounFor(member)))};
  }
  return {blame.alike == 2 ? fmt::format("each of its 2 {}s", NounFor(member))
                           : fmt::format("every one of its {} {}s", blame.alike, NounFor(member))};
}

Phrase BriefOf(const PodFault& fault, const Subject& subject) {
  if (!fault.brief.empty()) return fault.brief;
  if (!subject.brief.empty()) return Say("{} {}", subject.brief, fault.predicate);
  return fault.participle.empty() ? fault.predicate : fault.participle;
}

// Those that followed the culprit. Without their logs, only their timing says that they are its victims.
void AddTheOthers(const Blame& blame, const Faults& victims, Verdict& verdict) {
  const PodFault& first = blame.faults.front();
  Faults alike;
  Faults others;
  for (std::size_t i = 1; i < blame.faults.size(); ++i) {
    const PodFault& fault = blame.faults[i];
    if (fault.is_current && std::ranges::count(victims, &fault) == 0)
      (i < blame.alike ? alike : others).push_back(&fault);
  }
  if (!alike.empty() && !blame.is_shared)
    verdict.evidence.push_back({Evidence::kPod, "Same failure", Say("{}.", NameAll(alike))});
  if (!victims.empty()) {
    verdict.evidence.push_back(
        {Evidence::kPod, "Victims",
         Say("{} {}{}.", NameAll(victims), HowTheyEnded(victims), HowMuchLater(victims, first))});
  }
  if (others.size() == 1) {
    verdict.evidence.push_back(
        {Evidence::kPod, "Also",
         Say("{} {}{}.", NameAll(others), others.front()->predicate, HowMuchLater(others, first))});
  } else if (!others.empty()) {
    verdict.evidence.push_back({Evidence::kPod, "Also",
                                Say("{} {}{}{}.", NameAll(others), HowTheyEnded(others), HowMuchLater(others, first),
                                    blame.unheard >= others.size() ? "; their logs were not read" : "")});
  }
  if (const PodFault* misdated = blame.misdated) {
    verdict.evidence.push_back(
        {Evidence::kPod, "",
         Say("The order of the failures is uncertain: the clock of {} seems to be {} {}, and its times were corrected "
             "for that.",
             NameNode(misdated->pod().node), FormatRoughly(std::chrono::abs(misdated->clock_error)),
             misdated->clock_error < 0s ? "behind" : "ahead")});
  } else if (blame.is_close) {
    verdict.evidence.push_back(
        {Evidence::kPod, "",
         "The order is uncertain: another pod failed within two seconds, and clocks differ between nodes."});
  }
}

}  // namespace

Verdict ReportBlame(const Inquiry& inquiry, const Blame& blame) {
  if (blame.has_only_victims) {
    Verdict verdict = ReportHang(inquiry, blame);
    NoteUnreadLogs(blame, verdict);
    return verdict;
  }
  const PodFault& first = blame.faults.front();
  Faults victims;
  for (const PodFault& fault : blame.faults) {
    if (&fault != &first && fault.blame_order >= BlameOrder::kVictim && fault.is_current) victims.push_back(&fault);
  }
  const Subject subject = NameSubject(inquiry.run, blame);
  Phrase detail = Say("{} {}", subject.full, first.predicate);
  if (!victims.empty())
    detail +=
        Say(detail.ToString().find_first_of(",:") == std::string::npos ? " and took {} down" : "; that took {} down",
            CountHeard(blame, victims.size(), fmt::format("other {}", NounFor(*first.member))));
  Verdict verdict = FailureVerdict(inquiry, first.cause, BriefOf(first, subject), detail, first.at);
  const bool blames_pod =
      first.blames == PodFault::Blames::kPod && (!blame.is_shared || first.cause == Cause::kGpuHardwareError);
  if (blames_pod) verdict.culprit = ReferTo(first.pod());
  if (first.blames == PodFault::Blames::kNode) verdict.culprit = ReferToNode(first.pod().node);
  if (inquiry.is_brief()) return verdict;

  verdict.evidence.push_back(Introduce(*first.member, &first,
                                       blames_pod        ? "Culprit"
                                       : blame.is_shared ? "For example"
                                                         : "Pod",
                                       blames_pod ? Evidence::kCulprit : Evidence::kDetail));
  AddTellingLine(first, verdict);
  verdict.evidence.insert(verdict.evidence.end(), first.evidence.begin(), first.evidence.end());
  AddTheOthers(blame, victims, verdict);
  for (const PodFault* victim : victims) verdict.victims.push_back(victim->pod().name);
  verdict.next_steps = first.next_steps;
  if (first.exit != nullptr) verdict.next_steps.push_back(LogsCommand(inquiry, first));
  NoteUnreadLogs(blame, verdict);
  return verdict;
}

}  // namespace runlens
