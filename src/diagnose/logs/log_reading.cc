#include "diagnose/logs/log_reading.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "diagnose/logs/log_context.h"
#include "diagnose/logs/log_faults.h"

namespace runlens {
namespace {

using Role = Signature::Role;
using Faults = std::vector<const LogFault*>;

constexpr Duration kSameMoment = 500ms;  // Standard output and error overtake each other by less than this.
constexpr int kSeveralLines = 3;

const LazyRE2 kRankInText = {R"((?:\[|\b)Rank (\d{1,9})\])"};
const LazyRE2 kEnqueuedWork = {R"((?i)last enqueued (?:NCCL )?work: (\d{1,18}))"};
const LazyRE2 kPeerAddress = {R"((?i)(?:peer|Read error|connect to|remote=)\s*\(?\[?(?:::ffff:)?)"
                              R"(([a-z0-9][\w.-]*[.-][\w-]+|[0-9a-f]*:[0-9a-f:]+)(?:[\]<,]|:\d| |$))"};

const LazyRE2 kClientsJoined = {R"((\d{1,9})/(\d{1,9}) clients joined)"};

bool IsFatalRoot(const LogFault& fault) { return fault.is_fatal && fault.role() == Role::kRoot; }
bool IsVague(const LogFault& fault) { return fault.signature != nullptr && fault.signature->Has(Signature::kVague); }

// Whether `line`, printed `later` than a fatal `fault` by the same process, shows that it lived on.
bool Outlives(const LogFault& fault, Duration later, const CleanLine& line, bool is_progress, bool fails_again) {
  // A program that is told to stop may finish its step first.
  if (fault.role() == Role::kSignalled) return is_progress && later > 2 * kTeardown;
  if (is_progress) return later > kSameMoment || !IsSet(line.at) || fails_again;
  // An exception that was only logged: the program wrote on, and later raised another.
  return fault.signature == nullptr && fails_again && (later > kSameMoment || line.level == CleanLine::Level::kInfo);
}

// Whether the program went on working after `fault`. `last_root` is the line of its process's last fatal root.
bool WasSurvived(const Log& log, const LogFault& fault, std::size_t last_root) {
  const CleanLine& failed = log.LineOf(fault);
  const auto& life = log.outline.life;
  int late_lines = 0;
  int own_lines = 0;
  for (auto sign = std::ranges::upper_bound(life, fault.line, {}, &SignOfLife::line); sign != life.end(); ++sign) {
    const CleanLine& line = log.lines[sign->line];
    const Duration later = line.at - failed.at;
    const bool is_own = line.process == failed.process;
    if (later > kTeardown && (sign->is_progress || is_own) && ++late_lines >= kSeveralLines) return true;
    if (!is_own) {
      if (sign->is_progress && later > (fault.is_fatal ? 2 * kTeardown : kTeardown)) return true;
    } else if (fault.is_fatal) {
      if (Outlives(fault, later, line, sign->is_progress, sign->line < last_root)) return true;
    } else if (sign->is_progress || later > kSameMoment || line.level != CleanLine::Level::kNone ||
               ++own_lines >= kSeveralLines) {
      return true;
    }
  }
  return false;
}

Faults FinalFaults(const Log& log) {
  std::map<std::size_t, std::size_t> last_roots;
  for (const LogFault& fault : log.outline.faults) {
    if (IsFatalRoot(fault)) last_roots[log.LineOf(fault).process] = fault.line;
  }
  Faults faults;
  for (const LogFault& fault : log.outline.faults) {
    if (!WasSurvived(log, fault, last_roots[log.LineOf(fault).process])) faults.push_back(&fault);
  }
  return faults;
}

// What each process died of: its first fatal error, or else the last that it logged.
Faults FirstOfEachProcess(const Log& log, const Faults& faults) {
  std::map<std::size_t, const LogFault*> chosen;
  Faults killed;
  bool any_died = false;
  bool any_stopped = false;
  for (const LogFault* fault : faults) {
    const std::size_t process = log.LineOf(*fault).process;
    if (fault->role() == Role::kWrapper || (any_stopped && fault->role() != Role::kSignalled)) continue;
    if (fault->role() == Role::kKilledWorker) {
      killed.push_back(fault);
      continue;
    }
    // Once a rank has died, lines without a prefix are its last words or its launcher's.
    const bool is_specific = fault->role() == Role::kRoot && fault->signature != nullptr &&
                             fault->signature->cause != Cause::kApplicationError;
    if (process == 0 && any_died && !is_specific) continue;
    const LogFault*& first = chosen[process];
    if (first == nullptr ||
        (!first->is_fatal && (fault->is_fatal || fault->signature != nullptr || first->signature == nullptr))) {
      first = fault;
    }
    any_died |= fault->is_fatal;
    any_stopped |= fault->role() == Role::kSignalled && process == 0;
  }
  for (const auto& [process, fault] : chosen) killed.push_back(fault);
  return killed;
}

// Across processes the role counts before the time. Lower is more to blame.
int BlameOrder(const Log& log, const LogFault& fault) {
  if (IsFatalRoot(fault)) return 0;
  if (fault.role() == Role::kKilledWorker) return 1;
  const bool is_error = log.LineOf(fault).level >= CleanLine::Level::kError;
  if (fault.role() == Role::kRoot && is_error && log.LineOf(fault).process != 0) return 2;
  return fault.is_fatal ? 3 : 4;
}

// A server that cannot start logs an error and shuts down in good order, which reads like carrying on.
const LogFault* FindErrorBeforeShutdown(const Log& log) {
  if (log.outline.faults.empty()) return nullptr;
  const LogFault& last = log.outline.faults.back();
  const auto& life = log.outline.life;
  const auto after =
      std::ranges::subrange(std::ranges::upper_bound(life, last.line, {}, &SignOfLife::line), life.end());
  const bool is_near_end = IsSet(log.LineOf(last).at) && log.lines.back().at - log.LineOf(last).at <= 5s;
  const bool is_error = !last.is_fatal && log.LineOf(last).level >= CleanLine::Level::kError;
  const auto tells_of_shutdown = [](const CleanLine& line) {
    return ContainsIgnoringCase(line.text, "shutdown") || ContainsIgnoringCase(line.text, "shutting down");
  };
  const bool shuts_down = std::ranges::any_of(std::span(log.lines).subspan(last.line + 1), tells_of_shutdown);
  return is_error && is_near_end && shuts_down && std::ranges::none_of(after, &SignOfLife::is_progress) ? &last
                                                                                                        : nullptr;
}

const LogFault* FindTellingFault(const Log& log) {
  const Faults faults = FinalFaults(log);
  const Faults firsts = FirstOfEachProcess(log, faults);
  if (firsts.empty()) return faults.empty() ? FindErrorBeforeShutdown(log) : faults.front();
  const LogFault* best =
      std::ranges::min(firsts, {}, [&](const LogFault* f) { return std::pair(BlameOrder(log, *f), f->line); });
  if (!IsVague(*best)) return best;
  const auto clearer = std::ranges::find_if(faults, [&](const LogFault* fault) {
    const bool may_explain = fault->role() == Role::kRoot || fault->role() == best->role();
    return may_explain && fault->signature != nullptr && !IsVague(*fault) &&
           !fault->signature->Has(Signature::kOnlyLast);
  });
  return clearer == faults.end() ? best : *clearer;
}

void Quote(const CleanLine& line, std::string_view text, LogFinding& finding) {
  finding.line = Quotable(text);
  finding.at = line.at;
  finding.process_rank = line.rank;
  if (std::int32_t rank = 0; !line.rank && RE2::PartialMatch(line.text, *kRankInText, &rank)) {
    finding.process_rank = rank;
  }
}

LogFinding QuoteLastLine(const Log& log) {
  LogFinding finding;
  if (log.lines.empty()) return finding;
  if (const std::optional<std::size_t> start = StartOfLastBox(log)) {
    Quote(log.lines[*start], log.lines[*start].text, finding);
    AddRestOfMessage(*start, log, finding);
    return finding;
  }
  const auto& life = log.outline.life;
  const CleanLine& last = life.empty() ? log.lines.back() : log.lines[life.back().line];
  Quote(last, last.text, finding);
  finding.is_only_last_line = true;
  if (!life.empty() && !life.back().is_progress && !IsComplaint(last))
    finding.lead_up = ComplaintsBefore(life.back().line, log);
  return finding;
}

// What a victim's lines say about the peer that it waited for.
void AddPeerClues(std::span<const CleanLine> lines, LogFinding& finding) {
  for (const CleanLine& line : lines) {
    if (std::int64_t work = 0; RE2::PartialMatch(line.text, *kEnqueuedWork, &work)) {
      finding.last_enqueued_work = std::min(work, finding.last_enqueued_work.value_or(work));
    }
    if (std::pair<std::int32_t, std::int32_t> joined;
        RE2::PartialMatch(line.text, *kClientsJoined, &joined.first, &joined.second))
      finding.joined = joined;
    if (finding.peer_address.empty()) RE2::PartialMatch(line.text, *kPeerAddress, &finding.peer_address);
  }
}

// Buffered output follows a traceback too, but all in one write.
bool IsFollowedByWork(const LogFault& fault, const Log& log) {
  constexpr Duration kOneWrite = 20ms;
  std::vector<Time> steps;
  for (const SignOfLife& sign : log.outline.life) {
    if (sign.line > fault.line && sign.is_progress) steps.push_back(log.lines[sign.line].at);
  }
  return std::ssize(steps) >= kSeveralLines && steps.back() - steps.front() > kOneWrite;
}

LogFinding::Role FindingRole(Role role) {
  if (role == Role::kRoot || role == Role::kKilledWorker) return LogFinding::Role::kRoot;
  return role == Role::kWrapper ? LogFinding::Role::kUnexplained : LogFinding::Role::kVictim;
}

}  // namespace

LogFinding ReadFailure(std::span<const PrintedLine> lines) {
  Log log{.lines = CleanLines(lines)};
  log.outline = OutlineLog(log.lines);
  const LogFault* fault = FindTellingFault(log);
  if (fault == nullptr) return QuoteLastLine(log);

  LogFinding finding{.role = FindingRole(fault->role()), .is_fatal = fault->is_fatal};
  Quote(log.LineOf(*fault), fault->text, finding);
  finding.lead_up = LeadUpTo(*fault, log);
  if (!fault->raised_as.empty() && finding.lead_up.size() < 2) {
    finding.sequel = {Quotable(fault->raised_as)};
  } else if (fault->is_fatal && (fault->role() == Role::kRoot || IsVague(*fault))) {
    AddRestOfMessage(fault->line, log, finding);
  }
  finding.is_followed_by_work = IsFollowedByWork(*fault, log);
  finding.is_killed_worker = fault->role() == Role::kKilledWorker;
  if (const Signature* signature = fault->signature) {
    const CleanLine::Level level = log.LineOf(*fault).level;
    const bool is_mild = level == CleanLine::Level::kInfo || level == CleanLine::Level::kWarning;
    finding.cause = signature->cause;
    finding.is_probable = signature->Has(Signature::kProbable) || (is_mild && !fault->is_fatal);
    finding.blames_node = signature->Has(Signature::kBlamesNode);
    finding.was_stopped = signature->role == Role::kSignalled;
    finding.is_refused_retry = signature->Has(Signature::kRefusedRetry);
    finding.predicate = signature->predicate;
    finding.symptom = signature->symptom;
    finding.advice = signature->advice;
  }
  if (fault->role() == Role::kVictim) AddPeerClues(std::span(log.lines).subspan(fault->line), finding);
  return finding;
}

}  // namespace runlens
