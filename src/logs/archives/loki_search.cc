#include "logs/archives/loki_search.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text/strings.h"
#include "logs/archives/loki_labels.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

Duration TickOf(const LokiRange& range) { return range.newest_first ? -1ns : 1ns; }

// Keeps the end of `range` at which its search starts.
void Shorten(LokiRange& range, Duration longest) {
  const Duration length = std::min(range.until - range.since, longest);
  if (range.newest_first) range.since = range.until - length;
  range.until = range.since + length;
}

// The two numbers of "... (5000 > 1000)", "(5242880 vs. 4194304)" or "(5242880 vs 4194304)". Zero where there is none.
std::pair<std::size_t, std::size_t> AskedAndAllowed(std::string_view said) {
  const std::vector<std::string_view> words = Split(Before(After(said, "("), ")"), ' ');
  const auto number = [&](std::size_t index) {
    return static_cast<std::size_t>(std::max<std::int64_t>(ParseInteger(words[index]).value_or(0), 0));
  };
  if (words.size() != 3) return {0, 0};
  return {number(0), number(2)};
}

}  // namespace

std::uint64_t SerialOf(const LokiEntry& entry) {
  std::uint64_t serial = StableHash(entry.line);
  for (const Fields* fields : {entry.labels.get(), &entry.metadata}) {
    for (const auto& [name, value] : *fields) serial = StableHash(value, StableHash(name, serial));
  }
  return serial;
}

Result<LokiFound> LokiSearch::Search(LokiRange range) const {
  range.limit = std::min(range.limit, fitting_entries_.load());
  return SearchUpToLimit(std::move(range));
}

Result<LokiFound> LokiSearch::SearchUpToLimit(LokiRange range) const {
  Shorten(range, std::min(max_range_.load(), fitting_range_.load()));
  range.limit = std::min(range.limit, max_entries_.load());
  while (true) {
    Result<std::vector<LokiEntry>> entries = client_.Query(range);
    if (entries) {
      const bool is_cut = entries->size() >= range.limit;
      LokiFound found{std::move(*entries), is_cut, range.newest_first ? range.since : range.until};
      Recover(range, found);
      return found;
    }
    if (!Shrink(entries.error().message, range)) return Failure(entries.error());
  }
}

// Learns from what Loki said, and makes `range` smaller. False if asking for less would not help.
bool LokiSearch::Shrink(std::string_view said, LokiRange& range) const {
  const Duration length = range.until - range.since;
  const auto [asked, allowed] = AskedAndAllowed(said);
  const bool is_stated = allowed > 0 && allowed <= asked;
  if (Contains(said, "max entries limit") && range.limit > 1) {
    max_entries_ = range.limit = is_stated && allowed < range.limit ? allowed : range.limit / 2;
  } else if ((Contains(said, "larger than max") || Contains(said, "larger than the max")) && range.limit > 1) {
    // A reply that does not fit a gRPC message, in gRPC's words or in Loki's. It may have had far fewer lines than were
    // asked for, so a large limit is at least halved.
    const double share = is_stated ? 0.9 * static_cast<double>(allowed) / static_cast<double>(asked) : 0.5;
    const auto fewer = static_cast<std::size_t>(static_cast<double>(range.limit) * share);
    fitting_entries_ = range.limit = std::clamp<std::size_t>(fewer, 1, range.limit / (range.limit > 64 ? 2 : 1));
    if (is_stated) max_reply_bytes_ = allowed;
  } else if (Contains(said, "time range exceeds the limit") && length > 1h) {
    max_range_ = length / 2;
    Shorten(range, length / 2);
  } else if ((Contains(said, "would read too many bytes") || Contains(said, "too large to execute")) && length > 1s) {
    // max_query_bytes_read and max_querier_bytes_read count the chunks in the range, however few lines are asked for.
    fitting_range_ = length / 4;
    Shorten(range, length / 4);
  } else {
    if (Contains(said, "input size too long") && is_stated) max_query_bytes_ = allowed;
    return false;
  }
  return true;
}

void LokiSearch::Recover(const LokiRange& range, const LokiFound& found) const {
  constexpr std::size_t kBytesAroundLine = 100;
  std::size_t bytes = 0;
  for (const LokiEntry& entry : found.entries) bytes += entry.line.size() + kBytesAroundLine;
  if (found.is_cut && range.limit == fitting_entries_ && bytes * 3 < max_reply_bytes_) {
    fitting_entries_ = std::min(range.limit * 2, kLokiMaxEntries);
  }
  if (const Duration length = range.until - range.since; !found.is_cut && length == fitting_range_.load()) {
    fitting_range_ = std::min(length * (found.entries.empty() ? 8 : 2), kLokiMaxRange);
  }
}

Result<std::vector<LokiEntry>> LokiSearch::FindAny(LokiRange range) const {
  while (range.since <= range.until) {
    Result<LokiFound> found = Search(range);
    RETURN_IF_ERROR(found);
    if (!found->entries.empty()) return std::move(found->entries);
    range.until = found->far_end - 1ns;
  }
  return std::vector<LokiEntry>();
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
    Result<LokiFound> found = SearchUpToLimit(rest);
    if (!found && rest.query.size() >= max_query_bytes_ && range.query.size() < max_query_bytes_ / 2) {
      tie.problems.push_back(
          fmt::format("lines at {} may be missing: more pods share that timestamp than Loki lets a "
                      "query name",
                      FormatRfc3339(moment, 9)));
      return tie;
    }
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
  const Result<LokiFound> near = SearchUpToLimit(range);
  RETURN_IF_ERROR(near);
  tie.entries.insert(tie.entries.end(), near->entries.begin(), near->entries.end());
  if (!near->is_cut) return {};
  range.newest_first = !range.newest_first;
  const Result<LokiFound> far = SearchUpToLimit(range);
  RETURN_IF_ERROR(far);
  std::set<std::uint64_t> serials;
  for (const LokiEntry& entry : near->entries) serials.insert(SerialOf(entry));
  const std::size_t size_before = tie.entries.size();
  std::copy_if(far->entries.rbegin(), far->entries.rend(), std::back_inserter(tie.entries),
               [&](const LokiEntry& entry) { return !serials.contains(SerialOf(entry)); });
  // Ends that overlap in part leave nothing between them.
  if (const std::size_t added = tie.entries.size() - size_before;
      far->is_cut && (added == 0 || added == far->entries.size())) {
    tie.problems.push_back(fmt::format("lines of {} at {} may be missing: more share that timestamp than Loki returns",
                                       pod, FormatRfc3339(range.since, 9)));
  }
  return {};
}

}  // namespace runlens
