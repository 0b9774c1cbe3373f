#include "logs/loki_search.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "logs/loki_labels.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

Duration TickOf(const LokiRange& range) { return range.newest_first ? -1ns : 1ns; }

}  // namespace

std::uint64_t SerialOf(const LokiEntry& entry) {
  std::uint64_t serial = StableHash(entry.line);
  for (const Fields* fields : {entry.labels.get(), &entry.metadata}) {
    for (const auto& [name, value] : *fields) serial = StableHash(value, StableHash(name, serial));
  }
  return serial;
}

Result<LokiFound> LokiSearch::Search(LokiRange range) const {
  while (true) {
    const Duration length = std::min(range.until - range.since, max_range_.load());
    if (range.newest_first) range.since = range.until - length;
    range.until = range.since + length;
    range.limit = std::min(range.limit, max_entries_.load());
    Result<std::vector<LokiEntry>> entries = client_.Query(range);
    if (entries) {
      const bool is_cut = entries->size() >= range.limit;
      return LokiFound{std::move(*entries), is_cut, range.newest_first ? range.since : range.until};
    }
    const std::string& said = entries.error().message;
    if (Contains(said, "max entries limit") && range.limit > 1) {
      // "... limit > max_entries_limit_per_query (5000 > 1000)"
      const auto allowed = ParseInteger(Before(After(After(said, "("), "> "), ")")).value_or(0);
      const bool is_stated = allowed > 0 && std::cmp_less(allowed, range.limit);
      max_entries_ = is_stated ? static_cast<std::size_t>(allowed) : range.limit / 2;
    } else if (Contains(said, "time range exceeds the limit") && length > 1h) {
      max_range_ = length / 2;
    } else {
      return Failure(entries.error());
    }
  }
}

Result<bool> LokiSearch::HasLines(LokiRange range) const {
  while (range.since <= range.until) {
    const Result<LokiFound> found = Search(range);
    RETURN_IF_ERROR(found);
    if (!found->entries.empty()) return true;
    range.until = found->far_end - 1ns;
  }
  return false;
}

Result<WholeTies> LokiSearch::SearchWholeTies(const LokiRange& range, std::string_view pod_label) const {
  Result<LokiFound> found = Search(range);
  RETURN_IF_ERROR(found);
  if (!found->is_cut) return WholeTies{std::move(found->entries), found->far_end + TickOf(range)};
  const Time last = found->entries.back().time;
  std::erase_if(found->entries, [&](const LokiEntry& entry) { return entry.time == last; });
  if (found->entries.empty()) return SearchMoment(range, last, pod_label);
  return WholeTies{std::move(found->entries), last};
}

Result<WholeTies> LokiSearch::SearchMoment(LokiRange range, Time moment, std::string_view pod_label) const {
  range.since = range.until = moment;
  range.limit = kLokiMaxEntries;
  WholeTies tie{.next = moment + TickOf(range)};
  std::set<std::string> done;  // Pods, as regular expressions.
  while (true) {
    LokiRange rest = range;
    if (!done.empty()) rest.query += " | " + LokiMatcher(pod_label, "!~", Join(done, "|"));
    Result<LokiFound> found = Search(rest);
    RETURN_IF_ERROR(found);
    const std::size_t done_before = done.size();
    for (LokiEntry& entry : found->entries) {
      if (!found->is_cut) {
        tie.entries.push_back(std::move(entry));
      } else if (const std::string_view pod = entry.Find(pod_label); done.insert(QuoteRegex(pod)).second) {
        RETURN_IF_ERROR(AddMomentOfPod(range, pod_label, pod, tie));
      }
    }
    if (done.size() == done_before) return tie;
  }
}

Result<void> LokiSearch::AddMomentOfPod(LokiRange range, std::string_view pod_label, std::string_view pod,
                                        WholeTies& tie) const {
  range.query += " | " + LokiMatcher(pod_label, "=", pod);
  const Result<LokiFound> near = Search(range);
  RETURN_IF_ERROR(near);
  tie.entries.insert(tie.entries.end(), near->entries.begin(), near->entries.end());
  if (!near->is_cut) return {};
  range.newest_first = !range.newest_first;
  const Result<LokiFound> far = Search(range);
  RETURN_IF_ERROR(far);
  std::set<std::uint64_t> serials;
  for (const LokiEntry& entry : near->entries) serials.insert(SerialOf(entry));
  const std::size_t size_before = tie.entries.size();
  std::copy_if(far->entries.rbegin(), far->entries.rend(), std::back_inserter(tie.entries),
               [&](const LokiEntry& entry) { return !serials.contains(SerialOf(entry)); });
  // Ends that overlap in part leave nothing between them.
  if (const std::size_t added = tie.entries.size() - size_before; added == 0 || added == far->entries.size()) {
    tie.problems.push_back(fmt::format("lines of {} at {} may be missing: more share that timestamp than Loki returns",
                                       pod, FormatRfc3339(range.since, 9)));
  }
  return {};
}

}  // namespace runlens
