#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "base/safe_text.h"
#include "base/strings.h"
#include "clients/loki/client.h"
#include "logs/loki_labels.h"
#include "logs/pod_names.h"
#include "logs/severity.h"
#include "logs/stores.h"
#include "logs/tie_position.h"

namespace runlens {
namespace {

// Loki's default limits. Lower ones are learned from its refusals.
constexpr std::size_t kMaxEntries = 5'000;
constexpr Duration kMaxRange = 720h;
// The pods of a deleted run can still be printing when a new run takes its name.
constexpr Duration kLookBack = 10min;
constexpr std::size_t kMaxPlans = 256;

// How to ask for the lines of one selector.
struct Plan {
  LokiStreams streams;
  std::set<std::string, std::less<>> earlier_pods;  // They printed before the run was created.
};

ArchiveEntry EntryOf(LokiEntry entry, const LokiNames& names) {
  ArchiveEntry converted{.time = entry.time,
                         .serial = StableHash(entry.line),
                         .origin = {std::string(entry.Find(names.ns)), std::string(entry.Find(names.pod)),
                                    std::string(entry.Find(names.container)), std::string(entry.Find(names.node))}};
  for (const Fields* fields : {entry.labels.get(), &std::as_const(entry.metadata)}) {
    for (const auto& [name, value] : *fields) converted.serial = StableHash(value, StableHash(name, converted.serial));
  }
  for (const std::string_view label : kLokiClientLabels) {
    if (converted.client_id.empty()) converted.client_id = entry.Find(label);
  }
  converted.job_uid = entry.Find("k8s_job_uid");
  converted.severity = SeverityOfWord(entry.Find("severity_text")).value_or(Severity::kUnknown);
  converted.text = std::move(entry.line);
  return converted;
}

class LokiArchive : public LogArchive {
 public:
  LokiArchive(LokiClient client, LokiLabels labels) : client_(std::move(client)), labels_(std::move(labels)) {}

  std::string Name() const override { return "loki:" + client_.url(); }
  Pace pace() const override { return {.poll = 1s, .delay = 8s}; }

  Result<ArchiveStep> Step(const ArchiveScan& scan, const EntrySink& sink) const override {
    Result<TiePosition> position = TiePosition{scan.newest_first ? scan.until : scan.since};
    if (!scan.position.empty()) position = TiePosition::Decode(scan.position);
    RETURN_IF_ERROR(position);
    if (position->time > scan.until && scan.newest_first) *position = {scan.until};
    if (position->time < scan.since || position->time > scan.until) return ArchiveStep{};
    Result<ArchiveStep> step = Advance(scan, *position, sink);
    if (step) return step;
    const Code code = step.error().code == Code::kInvalid ? Code::kUnavailable : step.error().code;
    return Fail(code, "query Loki at {}: {}", client_.url(), step.error().message);
  }

 private:
  struct Found {
    std::vector<LokiEntry> entries;
    bool is_cut = false;  // By the limit.
    Time far_end;         // Of the range that was searched.
  };

  Result<ArchiveStep> Advance(const ArchiveScan& scan, TiePosition& position, const EntrySink& sink) const {
    const Result<std::optional<Plan>> plan = PlanFor(scan);
    RETURN_IF_ERROR(plan);
    ArchiveStep step;
    if (!*plan) {
      step.problems.push_back(
          "Loki has no lines with this run's labels; if it should, check --loki-tenant and --loki-labels");
      return step;
    }
    const LokiNames& names = (*plan)->streams.names;
    const Duration tick = scan.newest_first ? -1ns : 1ns;
    LokiRange range{.query = (*plan)->streams.logql + LineFilters(scan.query->filter, names),
                    .since = scan.newest_first ? scan.since : position.time,
                    .until = scan.newest_first ? position.time : scan.until,
                    .newest_first = scan.newest_first,
                    .limit = scan.wanted == 0 ? kMaxEntries : scan.wanted + position.serials.size() + 1,
                    .stop = scan.query->stop};
    Result<Found> found = position.through ? Found{.is_cut = true} : Search(range);
    RETURN_IF_ERROR(found);
    Time next = found->far_end + tick;
    if (found->is_cut) {
      // The limit may have fallen among lines of one timestamp, so those wait for the next step.
      next = found->entries.empty() ? position.time : found->entries.back().time;
      std::erase_if(found->entries, [&](const LokiEntry& entry) { return entry.time == next; });
      if (found->entries.empty()) {
        range.since = range.until = next;
        RETURN_IF_ERROR(SearchMoment(range, names, found->entries, step.problems));
        next += tick;
      }
    }
    std::vector<ArchiveEntry> entries;
    for (LokiEntry& entry : found->entries) {
      if (!(*plan)->earlier_pods.contains(entry.Find(names.pod))) entries.push_back(EntryOf(std::move(entry), names));
    }
    bool has_room = true;
    auto tie = entries.begin();
    while (has_room && tie != entries.end()) {
      const auto end = std::find_if(tie, entries.end(), [&](const ArchiveEntry& e) { return e.time != tie->time; });
      has_room = position.Give({tie, end}, tick, scan.newest_first, sink);
      tie = end;
    }
    if (tie == entries.end() && (entries.empty() || position.time != entries.back().time)) position = {next};
    if (position.time >= scan.since && position.time <= scan.until) step.next = position.Encode();
    return step;
  }

  static std::string LineFilters(const LogFilter& filter, const LokiNames& names) {
    std::string filters;
    if (!filter.text.empty() && IsPlainAscii(filter.text))
      filters = " |~ " + QuoteForQuery("(?i)" + QuoteRegex(filter.text));
    if (!filter.container.empty()) filters += " | " + LokiMatcher(names.container, "=", filter.container);
    return filters;
  }

  // Searches as much of `range` as this Loki allows in one query.
  Result<Found> Search(LokiRange range) const {
    while (true) {
      const Duration length = std::min(range.until - range.since, max_range_.load());
      if (range.newest_first) range.since = range.until - length;
      range.until = range.since + length;
      range.limit = std::min(range.limit, max_entries_.load());
      Result<std::vector<LokiEntry>> entries = client_.Query(range);
      if (entries) {
        const bool is_cut = entries->size() >= range.limit;
        return Found{std::move(*entries), is_cut, range.newest_first ? range.since : range.until};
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

  // All lines of one timestamp. More than a query can return are fetched pod by pod, and each pod from both ends.
  Result<void> SearchMoment(LokiRange range, const LokiNames& names, std::vector<LokiEntry>& entries,
                            std::vector<std::string>& problems) const {
    range.limit = kMaxEntries;
    std::set<std::string> done;
    while (true) {
      LokiRange rest = range;
      if (!done.empty()) rest.query += " | " + LokiMatcher(names.pod, "!~", Join(done, "|"));
      Result<Found> found = Search(rest);
      RETURN_IF_ERROR(found);
      const std::size_t done_before = done.size();
      for (LokiEntry& entry : found->entries) {
        if (!found->is_cut) {
          entries.push_back(std::move(entry));
        } else if (const std::string_view pod = entry.Find(names.pod); done.insert(QuoteRegex(pod)).second) {
          RETURN_IF_ERROR(SearchMomentOfPod(range, names, pod, entries, problems));
        }
      }
      if (done.size() == done_before) return {};
    }
  }

  Result<void> SearchMomentOfPod(LokiRange range, const LokiNames& names, std::string_view pod,
                                 std::vector<LokiEntry>& entries, std::vector<std::string>& problems) const {
    range.query += " | " + LokiMatcher(names.pod, "=", pod);
    const Result<Found> near = Search(range);
    RETURN_IF_ERROR(near);
    entries.insert(entries.end(), near->entries.begin(), near->entries.end());
    if (!near->is_cut) return {};
    range.newest_first = !range.newest_first;
    const Result<Found> far = Search(range);
    RETURN_IF_ERROR(far);
    std::set<std::uint64_t> serials;
    for (const LokiEntry& entry : near->entries) serials.insert(EntryOf(entry, names).serial);
    const std::size_t size_before = entries.size();
    std::copy_if(far->entries.rbegin(), far->entries.rend(), std::back_inserter(entries),
                 [&](const LokiEntry& entry) { return !serials.contains(EntryOf(entry, names).serial); });
    // Ends that meet in part prove that nothing lies between them.
    if (const std::size_t added = entries.size() - size_before; added == 0 || added == far->entries.size()) {
      problems.push_back(fmt::format("lines of {} at {} may be missing: more share that timestamp than Loki returns",
                                     pod, FormatRfc3339(range.since, 9)));
    }
    return {};
  }

  // The first way of labelling under which Loki has a line of the selector. Nothing if there is none.
  Result<std::optional<Plan>> PlanFor(const ArchiveScan& scan) const {
    const std::vector<LokiStreams> candidates = labels_.Candidates(scan);
    const LogSelector& selector = scan.query->selector;
    const std::string key = FormatRfc3339(selector.not_before) + candidates.front().logql;
    if (const std::scoped_lock lock(mutex_); plans_.contains(key)) return plans_.at(key);
    // The run's whole life, so that a quiet stretch is not taken for wrong labels.
    const Time since = IsSet(selector.not_before) ? selector.not_before : scan.since;
    for (const LokiStreams& streams : candidates) {
      const Result<bool> has_lines = HasLines({streams.logql, since, scan.until, true, 1, scan.query->stop});
      RETURN_IF_ERROR(has_lines);
      if (!*has_lines) continue;
      Plan plan{streams};
      RETURN_IF_ERROR(FindEarlierPods(*scan.query, plan));
      const std::scoped_lock lock(mutex_);
      if (plans_.size() >= kMaxPlans) plans_.clear();
      // The labels of a client are the better way to find it, even if they have yet to arrive.
      if (selector.client_id.empty() || !Contains(streams.logql, streams.names.pod + "=~")) plans_[key] = plan;
      return plan;
    }
    return std::nullopt;
  }

  Result<bool> HasLines(LokiRange range) const {
    while (range.since <= range.until) {
      const Result<Found> found = Search(range);
      RETURN_IF_ERROR(found);
      if (!found->entries.empty()) return true;
      range.until = found->far_end - 1ns;
    }
    return false;
  }

  Result<void> FindEarlierPods(const LogQuery& query, Plan& plan) const {
    const LogSelector& selector = query.selector;
    if (selector.patterns.empty() || selector.not_before <= Time(kLookBack)) return {};
    const Time created = selector.not_before;
    const Result<Found> found =
        Search({plan.streams.logql, created - kLookBack, created - 1ns, true, 1'000, query.stop});
    RETURN_IF_ERROR(found);
    for (const LokiEntry& entry : found->entries) {
      const std::string_view pod = entry.Find(plan.streams.names.pod);
      // A name without a random end, such as "db-0", is taken again by this run's own pod.
      const std::string_view end = pod.substr(pod.rfind('-') + 1);
      const bool is_known = std::ranges::any_of(selector.pods, [&](const RunPod& p) { return p.pod->name == pod; });
      if (end.size() == 5 && !is_known) plan.earlier_pods.emplace(pod);
    }
    return {};
  }

  LokiClient client_;
  LokiLabels labels_;
  mutable std::atomic<std::size_t> max_entries_ = kMaxEntries;
  mutable std::atomic<Duration> max_range_ = kMaxRange;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Plan> plans_;
};

}  // namespace

Result<LogStorePtr> OpenLokiStore(std::string_view argument, const LogStoreOptions& options) {
  Result<LokiClient> client = LokiClient::Create({.url = std::string(argument),
                                                  .tenant = options.loki_tenant,
                                                  .user = options.loki_user,
                                                  .password_file = options.loki_password_file,
                                                  .token_file = options.loki_token_file,
                                                  .ca_file = options.loki_ca_file});
  RETURN_IF_ERROR(client);
  Result<LokiLabels> labels = LokiLabels::Parse(options.loki_labels, options.loki_selector);
  RETURN_IF_ERROR(labels);
  return StoreOfArchive(std::make_unique<LokiArchive>(std::move(*client), std::move(*labels)), KubeletIfAny(options));
}

}  // namespace runlens
