#include "logs/archives/entry_matcher.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "base/text/strings.h"
#include "logs/message.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

// Cloud Logging takes a filter of 20,000 characters.
constexpr std::size_t kMaxRegexBytes = 12'000;
// A node's clock can be ahead of the cluster's, and both can be far ahead of this machine's.
constexpr Duration kNodeSkew = 10min;
constexpr Duration kClientSkew = 24h;
// A pod's creation is known to the second, and the pod that had its name before can print up to then.
constexpr Duration kNameChangesHands = 1s;

// The regex of `pattern` for one rank, or nothing if none of its names has that rank.
std::optional<std::string> ForRank(const PodNamePattern& pattern, std::int32_t rank) {
  if (!pattern.has_rank()) return std::nullopt;
  const std::string& regex = pattern.regex;
  const std::size_t open = regex.find("([");
  const std::size_t length = regex.find(')', open) + 1 - open;
  const std::string index = std::to_string(rank - pattern.first_rank);
  if (!RE2::FullMatch(index, regex.substr(open, length))) return std::nullopt;
  return std::string(regex).replace(open, length, index);
}

// The letters, digits and dashes with which all of `regexes` start, and then anything.
std::string SharedStart(const std::vector<std::string>& regexes) {
  std::string_view start = regexes.front();
  start = start.substr(0, start.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"));
  for (const std::string& regex : regexes) start = {start.begin(), std::ranges::mismatch(start, regex).in1};
  return std::string(start) + (start.empty() ? ".+" : ".*");
}

void NarrowToPreviousRuns(const LogSelector& selector, ArchiveScan& scan) {
  Time first = Time::max();
  Time last;
  for (const RunPod& member : selector.pods) {
    for (const ContainerStatus& status : member.pod->statuses) {
      if (!status.previous.is_terminated()) continue;
      first = std::min(first, status.previous.started_at);
      last = std::max(last, status.previous.finished_at + 1s);
    }
  }
  scan.since = std::max(scan.since, first);
  scan.until = std::min(scan.until, last);
}

}  // namespace

struct EntryMatcher::Patterns {
  std::deque<RE2> own;
  std::deque<RE2> foreign;
};

struct EntryMatcher::Part {
  explicit Part(LogQuery of_run) : query(std::move(of_run)) {}

  LogQuery query;
  EntryMatcher matcher{query};
};

EntryMatcher::EntryMatcher(const LogQuery& query) : query_(&query), patterns_(std::make_unique<Patterns>()) {
  for (const LogSelector& run : query.selector.runs) {
    parts_.push_back(std::make_unique<Part>(LogQuery{run, query.filter, query.stop, query.clock}));
  }
  if (!parts_.empty()) return;
  for (const PodNamePattern& pattern : query.selector.patterns) patterns_->own.emplace_back(pattern.regex);
  for (const PodNamePattern& pattern : query.selector.foreign_patterns) patterns_->foreign.emplace_back(pattern.regex);
}

EntryMatcher::~EntryMatcher() = default;

std::optional<ArchiveScan> EntryMatcher::NewScan(bool newest_first) const {
  const auto& [selector, filter, stop, clock] = *query_;
  const Time now = query_->Now();
  ArchiveScan scan{.query = query_,
                   .since = std::max(filter.since, selector.not_before),
                   .until = IsSet(filter.until) ? filter.until : now + (clock ? kNodeSkew : kClientSkew),
                   .newest_first = newest_first};
  if (const std::vector<std::string> regexes = PodRegexes(); !regexes.empty()) {
    scan.pod_regex = Join(regexes, "|");
    scan.short_pod_regex = SharedStart(regexes);
    if (scan.pod_regex.size() > kMaxRegexBytes) scan.pod_regex = scan.short_pod_regex;
  }
  if (IsSet(selector.not_after)) scan.until = std::min(scan.until, selector.not_after);
  if (filter.previous) NarrowToPreviousRuns(selector, scan);
  // Without a lower bound a store would search all that it has.
  if (!IsSet(scan.since)) scan.since = std::max(std::min(scan.until, now) - 24h * 7, Time(1s));
  if (scan.since > scan.until || (scan.pod_regex.empty() && selector.client_id.empty())) return std::nullopt;
  return scan;
}

std::vector<std::string> EntryMatcher::PodRegexes() const {
  const auto& [selector, filter, stop, clock] = *query_;
  std::vector<std::string> regexes;
  for (const auto& part : parts_) std::ranges::move(part->matcher.PodRegexes(), std::back_inserter(regexes));
  if (!parts_.empty()) return regexes;
  if (!filter.pod.empty()) {
    if (IsOwnPod(selector, filter.pod)) regexes.push_back(QuoteRegex(filter.pod));
    return regexes;
  }
  for (const PodNamePattern& pattern : selector.patterns) {
    if (auto regex = filter.rank ? ForRank(pattern, *filter.rank) : pattern.regex) regexes.push_back(*regex);
  }
  for (const RunPod& member : selector.pods) {
    const bool is_needed = filter.rank ? member.rank == filter.rank : !FitsPattern(member.pod->name.str());
    if (is_needed) regexes.push_back(QuoteRegex(member.pod->name));
  }
  std::ranges::sort(regexes);
  return regexes;
}

bool EntryMatcher::FitsPattern(const std::string& pod) const {
  return std::ranges::any_of(patterns_->own, [&](const RE2& pattern) { return RE2::FullMatch(pod, pattern); });
}

// Another cluster that shares the store can have a pod of the same name.
void EntryMatcher::CompareWithPod(const ArchiveEntry& entry, Source& source) {
  const RunPod* member = FindPod(entry.origin);
  // A pod that is only remembered can be one of several that had this name.
  if (member == nullptr || member->pod->spec == nullptr) return;
  const Pod& pod = *member->pod;
  // A static pod's files are named after another UID than that of its mirror.
  const bool is_mirror = pod.owner() != nullptr && pod.owner()->kind == "Node";
  if (!entry.pod_uid.empty() && !pod.uid.empty() && !is_mirror) {
    if (pod.uid != entry.pod_uid) source.foreign_since = pod.created_at + kNameChangesHands;
  } else if (!entry.origin.node.empty() && !pod.node.empty()) {
    source.differs_only_in_node = Before(entry.origin.node, ".") != Before(pod.node, ".");
    if (source.differs_only_in_node) source.foreign_since = pod.created_at + kNameChangesHands;
    has_seen_own_node_ = has_seen_own_node_ || !source.differs_only_in_node;
  }
}

const RunPod* EntryMatcher::FindPod(const LogOrigin& origin) const {
  for (const RunPod& member : query_->selector.pods) {
    if (member.pod->name == origin.pod && member.pod->ns == origin.ns) return &member;
  }
  return nullptr;
}

// The origin of `entry` with its role and rank, if it is the selector's.
std::optional<LogOrigin> EntryMatcher::Identify(const ArchiveEntry& entry, Source& source) const {
  const LogSelector& selector = query_->selector;
  LogOrigin origin = entry.origin;
  if (!selector.ns.empty() && origin.ns != selector.ns) return std::nullopt;
  if (!selector.MayRead(origin.ns)) return std::nullopt;
  const bool has_uid = !selector.job_uid.empty() && !entry.job_uid.empty();
  if (has_uid && entry.job_uid != selector.job_uid) return std::nullopt;

  if (const RunPod* member = FindPod(origin)) {
    origin = runlens::OriginOf(*member, origin.container);
    if (!entry.origin.node.empty()) origin.node = entry.origin.node;  // A pod of this name may have run elsewhere.
    return origin;
  }
  if (!selector.client_id.empty() && entry.client_id == selector.client_id) {
    origin.role = "client";
    return origin;
  }
  if (!IdentifyByName(origin, source)) return std::nullopt;
  if (has_uid) source = {};
  return origin;
}

bool EntryMatcher::IdentifyByName(LogOrigin& origin, Source& source) const {
  const LogSelector& selector = query_->selector;
  for (std::size_t i = 0; i < selector.patterns.size(); ++i) {
    if (!RE2::FullMatch(origin.pod, patterns_->own[i])) continue;
    const PodNamePattern& pattern = selector.patterns[i];
    if (source.pattern == nullptr) source.pattern = &pattern;
    if (origin.role.empty()) origin.role = pattern.role;
    if (std::int32_t index = 0; !origin.rank && RE2::FullMatch(origin.pod, patterns_->own[i], &index)) {
      origin.rank = static_cast<std::int32_t>(pattern.first_rank + index);
    }
  }
  if (source.pattern == nullptr || std::ranges::count(selector.foreign_pods, origin.pod) > 0) return false;
  for (std::size_t i = 0; i < selector.foreign_patterns.size(); ++i) {
    if (RE2::FullMatch(origin.pod, patterns_->foreign[i])) source.rivals.push_back(&selector.foreign_patterns[i]);
  }
  return true;
}

// Whether no other run can have printed `entry`. It says so where it cannot tell.
bool EntryMatcher::IsBeyondDoubt(const Source& source, const ArchiveEntry& entry) {
  if (source.pattern == nullptr) return true;
  const bool has_rival = std::ranges::any_of(source.rivals, [&](const auto* p) { return p->Covers(entry.time); });
  if (source.pattern->Covers(entry.time)) {
    if (has_rival) Report(fmt::format("left out deleted pod {}: its name fits another run too", entry.origin.pod));
    return !has_rival;
  }
  if (!has_rival) Report("left out what deleted pods printed after the run ended: their names fit later runs too");
  return false;
}

void EntryMatcher::Report(std::string problem) {
  if (reported_.insert(problem).second) problems_.push_back(std::move(problem));
}

std::vector<std::string> EntryMatcher::TakeProblems() {
  for (const auto& part : parts_) {
    for (std::string& problem : part->matcher.TakeProblems()) Report(std::move(problem));
  }
  // Until a line has named a pod's true node, the shipper may just be naming nodes in another way.
  if (!pod_on_other_node_.empty() && !has_seen_own_node_) {
    Report(fmt::format("left out lines of a pod named {} on another node, which is taken for another cluster's",
                       pod_on_other_node_));
  }
  return std::exchange(problems_, {});
}

// A store does not know of restarts, but a pod's status has their times, to the second.
bool EntryMatcher::IsOfPreviousRun(const ArchiveEntry& entry) const {
  const RunPod* member = FindPod(entry.origin);
  const ContainerStatus* status = member == nullptr ? nullptr : member->pod->FindStatus(entry.origin.container);
  return status != nullptr && status->previous.is_terminated() && entry.time >= status->previous.started_at &&
         entry.time < status->previous.finished_at + 1s;
}

LogOriginPtr EntryMatcher::OriginInSweep(const ArchiveEntry& entry) {
  const auto [known, is_new] = parts_by_pod_.try_emplace(entry.origin.ns + '/' + entry.origin.pod);
  for (std::size_t i = 0; is_new && i < parts_.size(); ++i) {
    EntryMatcher& run = parts_[i]->matcher;
    if (run.FindPod(entry.origin) != nullptr || run.FitsPattern(entry.origin.pod)) known->second.push_back(&run);
  }
  for (EntryMatcher* run : known->second) {
    if (LogOriginPtr origin = run->OriginOf(entry)) return origin;
  }
  return nullptr;
}

LogOriginPtr EntryMatcher::OriginOf(const ArchiveEntry& entry) {
  if (!parts_.empty()) return OriginInSweep(entry);
  const auto& [selector, filter, stop, clock] = *query_;
  const bool is_in_life =
      entry.time >= selector.not_before && (!IsSet(selector.not_after) || entry.time <= selector.not_after);
  if (!is_in_life || !WantsTime(filter, entry.time) || (filter.previous && !IsOfPreviousRun(entry))) return nullptr;
  const LogOrigin& from = entry.origin;
  const auto [known, is_new] =
      sources_.try_emplace(fmt::format("{}/{}/{}/{}/{}/{}/{}", from.ns, from.pod, from.container, from.node,
                                       entry.job_uid, entry.pod_uid, entry.client_id));
  Source& source = known->second;
  if (is_new) {
    std::optional<LogOrigin> origin = Identify(entry, source);
    if (origin && WantsOrigin(filter, *origin)) {
      origin->run_id = selector.run_id;
      source.origin = std::make_shared<const LogOrigin>(std::move(*origin));
      CompareWithPod(entry, source);
    }
  }
  if (IsSet(source.foreign_since) && entry.time >= source.foreign_since) {
    if (source.differs_only_in_node && pod_on_other_node_.empty()) pod_on_other_node_ = from.pod;
    return nullptr;
  }
  if (source.origin == nullptr || !IsBeyondDoubt(source, entry)) return nullptr;
  if (cluster_.empty()) cluster_ = entry.cluster;
  if (!entry.cluster.empty() && entry.cluster != cluster_ && selector.client_id.empty()) {
    Report("these lines are from several clusters; name yours with --loki-selector or --cloud-logging-cluster");
  }
  return source.origin;
}

std::optional<LogRecord> EntryMatcher::RecordOf(const ArchiveEntry& entry) {
  LogRecord record{.time = entry.time, .origin = OriginOf(entry), .serial = entry.serial};
  if (entry.is_graded) record.severity = entry.severity;
  if (record.origin == nullptr || !FillRecord(record, entry.text, query_->filter, entry.severity)) return std::nullopt;
  return record;
}

}  // namespace runlens
