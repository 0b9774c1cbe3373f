#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "logs/archives/loki_cluster.h"
#include "logs/archives/loki_labels.h"
#include "logs/archives/loki_search.h"
#include "logs/archives/tie_position.h"
#include "logs/pod_names.h"
#include "logs/severity.h"
#include "logs/stores.h"

namespace runlens {
namespace {

// The pods of a deleted run can still be printing when a new run takes its name.
constexpr Duration kLookBack = 10min;
constexpr std::size_t kMaxPlans = 256;
constexpr std::string_view kNoSuchLabels =
    "Loki has no lines with this run's labels; if it should, check --loki-tenant and --loki-labels";

// How to ask for the lines of one selector.
struct Plan {
  LokiStreams streams;
  std::set<std::string, std::less<>> earlier_pods;  // They printed before the run was created.
  LokiCluster cluster;
};

ArchiveEntry EntryOf(LokiEntry entry, const LokiNames& names) {
  ArchiveEntry converted{.time = entry.time,
                         .serial = SerialOf(entry),
                         .origin = {std::string(entry.Find(names.ns)), std::string(entry.Find(names.pod)),
                                    std::string(entry.Find(names.container)), std::string(entry.Find(names.node))}};
  for (const std::string_view label : kLokiClientLabels) {
    if (converted.client_id.empty()) converted.client_id = entry.Find(label);
  }
  converted.job_uid = entry.Find("k8s_job_uid");
  converted.pod_uid = PodUidOf(entry);
  converted.cluster = ClusterOf(entry);
  converted.severity = SeverityOfWord(entry.Find("severity_text")).value_or(Severity::kUnknown);
  converted.text = std::move(entry.line);
  return converted;
}

class LokiArchive : public LogArchive {
 public:
  LokiArchive(LokiClient client, LokiLabels labels) : loki_(std::move(client)), labels_(std::move(labels)) {}

  std::string Name() const override { return "loki:" + loki_.url(); }
  Pace pace() const override { return {.poll = 1s, .delay = 8s, .lines_read_again = 10'000}; }

  Result<ArchiveStep> Step(const ArchiveScan& scan, const EntrySink& sink) const override {
    Result<TiePosition> position = TiePosition{scan.newest_first ? scan.until : scan.since};
    if (!scan.position.empty()) position = TiePosition::Decode(scan.position);
    RETURN_IF_ERROR(position);
    if (position->time > scan.until && scan.newest_first) *position = {scan.until};
    if (position->time < scan.since || position->time > scan.until) return ArchiveStep{};
    const std::size_t max_query_bytes = loki_.max_query_bytes();
    Result<ArchiveStep> step = Advance(scan, *position, sink);
    if (!step && loki_.max_query_bytes() < max_query_bytes) step = Advance(scan, *position, sink);
    if (step) return step;
    const Code code = step.error().code == Code::kInvalid ? Code::kUnavailable : step.error().code;
    return Fail(code, "query Loki at {}: {}", loki_.url(), step.error().message);
  }

 private:
  Result<ArchiveStep> Advance(ArchiveScan scan, TiePosition& position, const EntrySink& sink) const {
    // Whatever comes back is checked again, so a query that is too long can ask for more than is wanted.
    const std::size_t room = loki_.max_query_bytes() / 5;
    if (scan.pod_regex.size() > room) scan.pod_regex = scan.short_pod_regex;
    const Result<std::optional<Plan>> plan = PlanFor(scan);
    RETURN_IF_ERROR(plan);
    if (!*plan) return ArchiveStep{.problems = {std::string(kNoSuchLabels)}};
    const LokiNames& names = (*plan)->streams.names;
    const LokiRange range{.query = (*plan)->streams.logql + LineFilters(scan.query->filter, names, room),
                          .since = scan.newest_first ? scan.since : position.time,
                          .until = scan.newest_first ? position.time : scan.until,
                          .newest_first = scan.newest_first,
                          .limit = scan.wanted == 0 ? kLokiMaxEntries : scan.wanted + position.serials.size() + 1,
                          .stop = scan.query->stop};
    Result<WholeTies> found = position.through ? loki_.SearchMoment(range, position.time, names.pod)
                                               : loki_.SearchWholeTies(range, names.pod);
    RETURN_IF_ERROR(found);
    std::vector<ArchiveEntry> entries;
    for (LokiEntry& entry : found->entries) {
      if ((*plan)->cluster.Excludes(entry)) continue;
      if (!(*plan)->earlier_pods.contains(entry.Find(names.pod))) entries.push_back(EntryOf(std::move(entry), names));
    }
    if (position.GiveAll(entries, scan.newest_first, sink)) position = {found->next};
    const bool has_more = position.time >= scan.since && position.time <= scan.until;
    return ArchiveStep{has_more ? position.Encode() : "", std::move(found->problems)};
  }

  static std::string LineFilters(const LogFilter& filter, const LokiNames& names, std::size_t room) {
    std::string filters;
    if (!filter.text.empty() && IsPlainAscii(filter.text))
      filters = " |~ " + QuoteForQuery("(?i)" + QuoteRegex(filter.text));
    if (filters.size() > room) filters.clear();
    if (!filter.container.empty()) filters += " | " + LokiMatcher(names.container, "=", filter.container);
    return filters;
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
      const LokiRange life{streams.logql, since, scan.until, true, 1, scan.query->stop};
      const Result<std::vector<LokiEntry>> newest = loki_.FindAny(life);
      RETURN_IF_ERROR(newest);
      if (newest->empty()) continue;
      Result<LokiCluster> cluster = FindLokiCluster(loki_, selector, streams.names, life, newest->front());
      RETURN_IF_ERROR(cluster);
      Plan plan{.streams = streams, .cluster = *std::move(cluster)};
      RETURN_IF_ERROR(FindEarlierPods(*scan.query, plan));
      if (plan.cluster.may_learn_more) return plan;
      const std::scoped_lock lock(mutex_);
      if (plans_.size() >= kMaxPlans) plans_.clear();
      // The labels of a client are the better way to find it, even if they have yet to arrive.
      if (selector.client_id.empty() || !Contains(streams.logql, streams.names.pod + "=~")) plans_[key] = plan;
      return plan;
    }
    return std::nullopt;
  }

  Result<void> FindEarlierPods(const LogQuery& query, Plan& plan) const {
    const LogSelector& selector = query.selector;
    if (selector.patterns.empty() || selector.not_before <= Time(kLookBack)) return {};
    const Time created = selector.not_before;
    for (LokiRange range{plan.streams.logql, created - kLookBack, created - 1ns, true, 1'000, query.stop};
         range.since <= range.until;) {
      const Result<LokiFound> found = loki_.Search(range);
      RETURN_IF_ERROR(found);
      for (const LokiEntry& entry : found->entries) {
        const std::string_view pod = entry.Find(plan.streams.names.pod);
        // A name without a random end, such as "db-0", is taken again by this run's own pod.
        const bool is_known = std::ranges::any_of(selector.pods, [&](const RunPod& p) { return p.pod->name == pod; });
        if (HasRandomEnd(pod) && !is_known) plan.earlier_pods.emplace(pod);
      }
      if (found->is_cut) break;
      range.until = found->far_end - 1ns;
    }
    return {};
  }

  LokiSearch loki_;
  LokiLabels labels_;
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
