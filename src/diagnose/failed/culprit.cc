#include "diagnose/failed/culprit.h"

#include <algorithm>
#include <cctype>
#include <tuple>

#include "diagnose/failed/node_clock.h"

namespace runlens {
namespace {

using BlameOrder = PodFault::BlameOrder;

constexpr std::size_t kFirstRound = 16;
constexpr std::size_t kLaterRounds = 128;
constexpr std::size_t kMostLogs = 4096;
// Exit times have whole seconds, and nodes' clocks differ.
constexpr Duration kClockSlack = 2s;

bool IsAtFault(const RunPod& member) {
  return IsFailing(member.health) ||
         (member.pod->TrueCondition("DisruptionTarget") != nullptr && !member.pod->is_finished());
}

// Peers of a failed rank are mostly aborted by a watchdog or stopped by a launcher.
bool LooksLikeFallout(const PodFault& fault) {
  return fault.blame_order == BlameOrder::kUnexplained && fault.exit != nullptr && fault.finding() == nullptr &&
         (fault.exit->exit_code == kAbortedExit || fault.exit->exit_code == kTerminatedExit);
}

void Sort(std::vector<PodFault>& faults) {
  std::ranges::sort(faults, {}, [](const PodFault& fault) {
    const RunPod& member = *fault.member;
    // An earlier attempt counts only where the last one shows nothing but fallout.
    const bool is_fallout = fault.blame_order >= BlameOrder::kVictim;
    // A kill is instant, while an exit is dated to the whole second: a peer's complaint can seem to come first.
    const bool was_killed = fault.cause == Cause::kMemoryLimit && fault.blame_order == BlameOrder::kOwnAccount;
    // An error that a peer's fault can cause too yields to a sure one of about the same time.
    const bool is_unsure = fault.finding() != nullptr && fault.finding()->is_probable && !was_killed;
    const Duration when =
        fault.at.time_since_epoch() - (was_killed ? kClockSlack : 0s) + (is_unsure ? 5 * kClockSlack : 0s);
    return std::tuple(is_fallout, !fault.is_current, fault.blame_order, LooksLikeFallout(fault),
                      fault.is_current ? when : -when, member.rank, member.pod->name.view());
  });
}

// What happened to a pod after others had already failed did not start it.
void DemoteLateDisruptions(std::vector<PodFault>& faults) {
  for (PodFault& fault : faults) {
    if (fault.blame_order != BlameOrder::kFromOutside) continue;
    const auto came_before = [&](const PodFault& other) {
      const bool is_own = other.blame_order == BlameOrder::kOwnAccount || other.blame_order == BlameOrder::kUnexplained;
      // A node is found dead long after its peers have noticed.
      const Duration head_start =
          fault.cause == Cause::kNodeLost && other.blame_order != BlameOrder::kOwnAccount ? 5min : kClockSlack;
      return is_own && other.is_current == fault.is_current && other.at + head_start < fault.at;
    };
    if (std::ranges::any_of(faults, came_before)) fault.blame_order = BlameOrder::kUnexplained;
  }
}

// An exit that nothing explains, long after peers had given up waiting, ended a hang: it did not cause one.
void DemoteLateKills(std::vector<PodFault>& faults) {
  Time first_victim_at = Time::max();
  for (const PodFault& fault : faults) {
    if (fault.blame_order == BlameOrder::kVictim && fault.is_current)
      first_victim_at = std::min(first_victim_at, fault.at);
  }
  for (PodFault& fault : faults) {
    const bool was_killed = fault.exit != nullptr && WasKilled(*fault.exit);
    if (fault.blame_order == BlameOrder::kUnexplained && was_killed && fault.at - kClockSlack > first_victim_at)
      fault.blame_order = BlameOrder::kStopped;
  }
}

LogWish WishFor(const PodFault& fault) {
  return {
      .pod = fault.member->pod, .container = fault.container->name, .previous = fault.container->state.is_running()};
}

void ReadLogs(Inquiry& inquiry, std::vector<PodFault>& faults) {
  if (inquiry.is_brief()) return;
  std::vector<LogWish> unread;
  for (PodFault& fault : faults) {
    if (fault.exit == nullptr) continue;
    const auto found = inquiry.logs->find(WishFor(fault).key());
    if (found == inquiry.logs->end()) {
      unread.push_back(WishFor(fault));
      continue;
    }
    SharpenWithLog(inquiry, found->second, fault);
  }
  const std::size_t read = inquiry.logs->size();
  const bool any_readable =
      std::ranges::any_of(*inquiry.logs, [](const auto& log) { return log.second.finding.has_value(); });
  const bool has_culprit = std::ranges::any_of(
      faults, [](const PodFault& f) { return f.blame_order <= BlameOrder::kOwnAccount && f.is_current; });
  // Once the culprit is known, one more round counts its victims.
  if (read > 0 && (!any_readable || read >= (has_culprit ? kFirstRound + kLaterRounds : kMostLogs))) return;
  unread.resize(std::min(unread.size(), read == 0 ? kFirstRound : kLaterRounds));
  inquiry.wishes = std::move(unread);
}

void CorrectClocks(const Inquiry& inquiry, std::vector<PodFault>& faults) {
  for (PodFault& fault : faults) {
    if (fault.exit == nullptr) continue;
    fault.clock_error = NodeClockError(inquiry.run, fault.pod(), *fault.exit, inquiry.snapshot.now());
    fault.at -= fault.clock_error;
  }
}

// A pod whose clock differs from that of a rival for the blame, which only the order of their times put second.
const PodFault* FindMisdated(const std::vector<PodFault>& faults) {
  const PodFault& first = faults.front();
  for (const PodFault& rival : faults) {
    if (!rival.is_current || rival.blame_order != first.blame_order || rival.pod().node == first.pod().node) continue;
    if (std::chrono::abs(rival.clock_error - first.clock_error) <= kClockSlack) continue;
    return std::chrono::abs(rival.clock_error) > std::chrono::abs(first.clock_error) ? &rival : &first;
  }
  return nullptr;
}

// Ranks, addresses and sizes differ between pods that met the same error.
std::string WithoutNumbers(std::string text) {
  std::erase_if(text, [](char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; });
  return text;
}

bool FailedAlike(const PodFault& first, const PodFault& other) {
  if (!other.is_current || first.cause != other.cause || (first.exit == nullptr) != (other.exit == nullptr))
    return false;
  if (first.exit != nullptr && first.is_guess && first.exit->exit_code != other.exit->exit_code) return false;
  if (first.finding() != nullptr && other.finding() != nullptr &&
      first.finding()->is_probable != other.finding()->is_probable)
    return false;
  if (first.blames == PodFault::Blames::kNode || first.cause == Cause::kGpuHardwareError)
    return first.pod().node == other.pod().node;
  if (other.blame_order >= BlameOrder::kVictim) return false;
  const LogFinding* first_words = first.finding();
  const LogFinding* other_words = other.finding();
  if (first_words == nullptr || other_words == nullptr || first.cause == Cause::kGpuOutOfMemory) {
    return first.brief.ToString() == other.brief.ToString();
  }
  return !first.is_guess || WithoutNumbers(first_words->line) == WithoutNumbers(other_words->line);
}

void CompareWithFirst(const Run& run, Blame& blame) {
  std::vector<PodFault>& faults = blame.faults;
  const PodFault& first = faults.front();
  // An exit code cannot show that a pod met the error which the first one's log tells of.
  const auto may_differ = [&](const PodFault& f) { return blame.unheard > 0 && f.is_unheard() && !first.is_unheard(); };
  const auto unlike = std::stable_partition(faults.begin() + 1, faults.end(),
                                            [&](const PodFault& f) { return !may_differ(f) && FailedAlike(first, f); });
  blame.alike = unlike - faults.begin();
  const auto pods = std::ranges::count_if(run.pods, [](const RunPod& p) { return p.is_current; });
  // Equal exit codes alone do not make them alike: the first to exit may have taken the others with it.
  const bool one_led = first.blame_order == BlameOrder::kUnexplained && first.finding() == nullptr && blame.alike > 1 &&
                       first.cause != Cause::kCrashLoop && first.cause != Cause::kInitCrashLoop &&
                       first.at + kClockSlack <= faults[1].at;
  if (one_led) blame.alike = 1;
  const std::int64_t maybe_alike = static_cast<std::int64_t>(blame.alike) + std::ranges::count_if(faults, may_differ);
  blame.is_shared = blame.alike > 1 && maybe_alike == pods;
  if (!blame.is_shared) blame.misdated = FindMisdated(faults);
  blame.is_close = !blame.is_shared && faults.size() > 1 && faults[1].blame_order == first.blame_order &&
                   faults[1].is_current && first.exit != nullptr && !LooksLikeFallout(faults[1]) &&
                   faults[1].at < first.at + kClockSlack;
}

// A container that is restarted in place looks healthy again by the time that its peers have failed.
void AddRestarted(const Inquiry& inquiry, std::vector<PodFault>& faults) {
  constexpr Duration kAtOnce = 2min;
  constexpr Duration kWatchdogTime = 35min;
  const Run& run = inquiry.run;
  Time failed_at = IsSet(run.completed_at) ? run.completed_at : inquiry.snapshot.now();
  for (const PodFault& fault : faults)
    failed_at = fault.is_current && fault.exit != nullptr ? std::min(failed_at, fault.at) : failed_at;
  const bool peers_exited = std::ranges::any_of(faults, [](const PodFault& fault) { return fault.exit != nullptr; });
  if (faults.empty() ? !run.final : !peers_exited || !WorksAsOne(run)) return;
  for (const RunPod& member : run.pods) {
    const ContainerStatus* restarted = member.is_current && !IsAtFault(member) ? FindRestarted(*member.pod) : nullptr;
    if (restarted == nullptr || restarted->previous.finished_at + kWatchdogTime < failed_at) continue;
    faults.push_back(FindPodFault(inquiry, member));
    faults.back().is_current = restarted->previous.finished_at + kAtOnce >= failed_at;
  }
}

// A retry that was refused because of the first try says nothing new, so the first counts as the last.
void SkipRefusedRetries(const Inquiry& inquiry, std::vector<PodFault>& faults) {
  if (inquiry.is_brief()) return;
  const auto was_refused = [&](const PodFault& fault) {
    const auto log = fault.exit == nullptr ? inquiry.logs->end() : inquiry.logs->find(WishFor(fault).key());
    return log != inquiry.logs->end() && log->second.finding && log->second.finding->is_refused_retry;
  };
  const auto refused = std::ranges::find_if(faults, [&](const PodFault& f) { return f.is_current && was_refused(f); });
  if (refused == faults.end()) return;
  PodFault* before = nullptr;
  for (PodFault& fault : faults) {
    const bool is_earlier_try = !fault.is_current && fault.pod().owners == refused->pod().owners && !was_refused(fault);
    if (is_earlier_try && (before == nullptr || fault.at < before->at)) before = &fault;
  }
  if (before == nullptr) return;
  before->is_current = true;
  std::erase_if(faults, was_refused);
}

// What ended before the last attempt's pods existed cannot have taken them down.
void ForgetEarlierAttempts(std::vector<PodFault>& faults) {
  Time began_at = Time::max();
  for (const PodFault& fault : faults) {
    if (fault.is_current && fault.blame_order != BlameOrder::kStopped)
      began_at = std::min(began_at, fault.pod().created_at);
  }
  if (began_at != Time::max())
    std::erase_if(faults, [&](const PodFault& fault) { return !fault.is_current && fault.at <= began_at; });
}

const RunPod* FindSilentRank(const Run& run, const std::vector<PodFault>& faults) {
  std::vector<const RunPod*> silent;
  for (const RunPod& member : run.pods) {
    const auto fault = std::ranges::find(faults, &member, &PodFault::member);
    const bool has_complained = fault != faults.end() && fault->blame_order == BlameOrder::kVictim;
    if (member.is_current && !has_complained && member.health != PodHealth::kSucceeded) silent.push_back(&member);
  }
  if (!silent.empty()) return silent.size() == 1 ? silent.front() : nullptr;
  // A rank that ran out of work and left breaks the others' next collective.
  const auto has_left = [](const RunPod& member) {
    return member.is_current && member.health == PodHealth::kSucceeded && member.rank;
  };
  if (std::ranges::count_if(run.pods, has_left) == 1) return &*std::ranges::find_if(run.pods, has_left);

  // All timed out. One that had not yet reached the collective is what the others waited for.
  std::vector<std::pair<std::int64_t, const RunPod*>> progress;
  for (const PodFault& fault : faults) {
    if (fault.finding() != nullptr && fault.finding()->last_enqueued_work)
      progress.emplace_back(*fault.finding()->last_enqueued_work, fault.member);
  }
  std::ranges::sort(progress);
  return progress.size() > 1 && progress[0].first < progress[1].first ? progress.front().second : nullptr;
}

}  // namespace

Blame AssignBlame(Inquiry& inquiry) {
  const Run& run = inquiry.run;
  Blame blame;
  std::vector<PodFault>& faults = blame.faults;
  for (const RunPod& member : run.pods) {
    if (IsAtFault(member) && (member.is_current || run.final)) faults.push_back(FindPodFault(inquiry, member));
  }
  AddRestarted(inquiry, faults);
  SkipRefusedRetries(inquiry, faults);
  ForgetEarlierAttempts(faults);
  if (faults.empty()) return blame;
  Sort(faults);
  ReadLogs(inquiry, faults);
  const auto is_heard = [](const PodFault& fault) { return fault.finding() != nullptr; };
  if (std::ranges::any_of(faults, is_heard)) blame.unheard = std::ranges::count_if(faults, &PodFault::is_unheard);
  CorrectClocks(inquiry, faults);
  DemoteLateDisruptions(faults);
  DemoteLateKills(faults);
  Sort(faults);
  blame.has_only_victims = faults.front().blame_order == BlameOrder::kVictim;
  if (blame.has_only_victims) {
    blame.silent = FindSilentRank(run, faults);
  } else {
    CompareWithFirst(run, blame);
  }
  return blame;
}

}  // namespace runlens
