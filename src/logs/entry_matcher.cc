#include "logs/entry_matcher.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/strings.h"
#include "logs/message.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

// Cloud Logging takes a filter of 20,000 characters.
constexpr std::size_t kMaxRegexBytes = 12'000;
// A node's clock can be ahead of ours.
constexpr Duration kClockSkew = 1min;

// `regex` for one rank, or nothing if its names hold no rank.
std::optional<std::string> ForRank(const std::string& regex, std::int32_t rank) {
  const std::size_t open = regex.find("([");
  if (open == std::string::npos) return std::nullopt;
  return regex.substr(0, open) + std::to_string(rank) + regex.substr(regex.find(')', open) + 1);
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

EntryMatcher::EntryMatcher(const LogQuery& query) : query_(&query), patterns_(std::make_unique<Patterns>()) {
  for (const PodNamePattern& pattern : query.selector.patterns) patterns_->own.emplace_back(pattern.regex);
  for (const PodNamePattern& pattern : query.selector.foreign_patterns) patterns_->foreign.emplace_back(pattern.regex);
}

EntryMatcher::~EntryMatcher() = default;

std::optional<ArchiveScan> EntryMatcher::NewScan(bool newest_first) const {
  const auto& [selector, filter, stop] = *query_;
  ArchiveScan scan{.query = query_,
                   .pod_regex = PodRegex(),
                   .since = std::max(filter.since, selector.not_before),
                   .until = IsSet(filter.until) ? filter.until : SystemNow() + kClockSkew,
                   .newest_first = newest_first};
  if (IsSet(selector.not_after)) scan.until = std::min(scan.until, selector.not_after);
  if (filter.previous) NarrowToPreviousRuns(selector, scan);
  // Without a lower bound a store would search all that it has.
  if (!IsSet(scan.since)) scan.since = std::max(scan.until - 24h * 7, Time(1s));
  if (scan.since > scan.until || (scan.pod_regex.empty() && selector.client_id.empty())) return std::nullopt;
  return scan;
}

std::string EntryMatcher::PodRegex() const {
  const auto& [selector, filter, stop] = *query_;
  const auto has_pattern = [&](const std::string& name) {
    return std::ranges::any_of(patterns_->own, [&](const RE2& pattern) { return RE2::FullMatch(name, pattern); });
  };
  std::vector<std::string> regexes;
  if (!filter.pod.empty()) return IsOwnPod(selector, filter.pod) ? QuoteRegex(filter.pod) : "";
  for (const PodNamePattern& pattern : selector.patterns) {
    if (auto regex = filter.rank ? ForRank(pattern.regex, *filter.rank) : pattern.regex) regexes.push_back(*regex);
  }
  for (const RunPod& member : selector.pods) {
    const bool is_needed = filter.rank ? member.rank == filter.rank : !has_pattern(member.pod->name.str());
    if (is_needed) regexes.push_back(QuoteRegex(member.pod->name));
  }
  std::ranges::sort(regexes);
  const std::string all = Join(regexes, "|");
  return all.size() <= kMaxRegexBytes ? all : SharedStart(regexes);
}

const RunPod* EntryMatcher::FindPod(const LogOrigin& origin) const {
  for (const RunPod& member : query_->selector.pods) {
    if (member.pod->name == origin.pod && member.pod->ns == origin.ns) return &member;
  }
  return nullptr;
}

// The origin of `entry` with its role and rank, if it is the selector's.
std::optional<LogOrigin> EntryMatcher::Identify(const ArchiveEntry& entry) {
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
  const auto matches = [&](const RE2& pattern) { return RE2::FullMatch(origin.pod, pattern); };
  const auto own = std::ranges::find_if(patterns_->own, matches);
  if (own == patterns_->own.end() || std::ranges::count(selector.foreign_pods, origin.pod) > 0) return std::nullopt;
  if (!has_uid && std::ranges::any_of(patterns_->foreign, matches)) {
    problems_.push_back(fmt::format("left out deleted pod {}: its name fits another run too", origin.pod));
    return std::nullopt;
  }
  origin.role = selector.patterns[own - patterns_->own.begin()].role;
  if (std::int32_t rank = 0; RE2::FullMatch(origin.pod, *own, &rank)) origin.rank = rank;
  return origin;
}

// A store does not know of restarts, but a pod's status has their times, to the second.
bool EntryMatcher::IsOfPreviousRun(const ArchiveEntry& entry) const {
  const RunPod* member = FindPod(entry.origin);
  const ContainerStatus* status = member == nullptr ? nullptr : member->pod->FindStatus(entry.origin.container);
  return status != nullptr && status->previous.is_terminated() && entry.time >= status->previous.started_at &&
         entry.time < status->previous.finished_at + 1s;
}

LogOriginPtr EntryMatcher::OriginOf(const ArchiveEntry& entry) {
  const auto& [selector, filter, stop] = *query_;
  const bool is_in_life =
      entry.time >= selector.not_before && (!IsSet(selector.not_after) || entry.time <= selector.not_after);
  if (!is_in_life || !WantsTime(filter, entry.time) || (filter.previous && !IsOfPreviousRun(entry))) return nullptr;
  const LogOrigin& from = entry.origin;
  const auto [known, is_new] = origins_.try_emplace(
      fmt::format("{}/{}/{}/{}/{}/{}", from.ns, from.pod, from.container, from.node, entry.job_uid, entry.client_id));
  if (is_new) {
    std::optional<LogOrigin> origin = Identify(entry);
    if (origin && WantsOrigin(filter, *origin)) known->second = std::make_shared<const LogOrigin>(std::move(*origin));
  }
  return known->second;
}

std::optional<LogRecord> EntryMatcher::RecordOf(const ArchiveEntry& entry) {
  LogRecord record{.time = entry.time, .origin = OriginOf(entry), .serial = entry.serial};
  if (entry.is_graded) record.severity = entry.severity;
  if (record.origin == nullptr || !FillRecord(record, entry.text, query_->filter, entry.severity)) return std::nullopt;
  return record;
}

}  // namespace runlens
