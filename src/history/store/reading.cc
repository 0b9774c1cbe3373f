#include "history/store/reading.h"

#include <algorithm>
#include <tuple>

#include "base/text/strings.h"
#include "history/records/masking.h"
#include "history/records/record_json.h"
#include "history/store/schema.h"
#include "history/store/tags.h"

namespace runlens {
namespace {

using Positions = std::set<HistoryPosition, std::greater<>>;

std::int64_t NumberIn(std::string_view column) { return ParseInteger(column).value_or(0); }
Time TimeIn(std::string_view column) { return NumberIn(column) == kNoEnd ? Time() : FromUnixSeconds(NumberIn(column)); }

// For LIKE, with ! as its escape.
std::string PatternOfTextsWith(std::string_view part) {
  std::string pattern = "text:%";
  for (const char letter : KeyText(part)) {
    if (letter == '%' || letter == '_' || letter == '!') pattern += '!';
    pattern += letter;
  }
  return pattern + '%';
}

// A small page must not take a statement for each few runs that `accepts` refuses.
std::size_t RowsInOneScan(const HistoryQuery& query) {
  constexpr std::size_t kFewestRows = 200;
  return query.accepts ? std::max(query.limit, kFewestRows) : query.limit;
}

Result<bool> KeepsLabels(Database& database) {
  return database.ReadVersion().map([](std::int64_t version) { return version >= kVersionWithLabels; });
}

std::int64_t TaggedSince(const HistoryQuery& query, const std::string& tag) {
  const auto since = query.tagged_since.find(tag);
  return since == query.tagged_since.end() ? 0 : since->second;
}

// Runs the `sql` of Scan, and again from where that ended, until `query` has accepted enough runs or none is left.
Result<void> Collect(Database& database, const std::string& sql, std::vector<SqlValue> parameters,
                     const HistoryQuery& query, Positions& found) {
  for (std::size_t accepted = 0; accepted < query.limit;) {
    std::size_t rows = 0;
    HistoryPosition last;
    RETURN_IF_ERROR(database.Run(sql, parameters, [&](SqlRow row) {
      ++rows;
      last = {NumberIn(row[0]), NumberIn(row[1])};
      if (query.accepts) {
        const std::shared_ptr<const RunLabels> labels = DecodeLabels(row[2]);
        if (labels == nullptr || !query.accepts(*labels)) return;
      }
      found.insert(last);
      ++accepted;
    }));
    if (rows < RowsInOneScan(query)) break;
    parameters[1] = last.created_at;
    parameters[2] = last.row_id;
  }
  return {};
}

// One walk down the index for each of `tags`, from `after` to the runs created at `oldest`.
Result<void> Scan(Database& database, const HistoryQuery& query, const std::vector<std::string>& tags,
                  HistoryPosition after, std::int64_t oldest, Positions& found) {
  std::vector<SqlValue> parameters{"", after.created_at, after.row_id, oldest,
                                   static_cast<std::int64_t>(RowsInOneScan(query))};
  const auto bind = [&](SqlValue value) {
    parameters.push_back(std::move(value));
    return fmt::format("${}", parameters.size());
  };
  std::string sql = fmt::format(
      "SELECT t.at, t.run{} FROM runlens_tags t WHERE t.tag = $1 AND (t.at, t.run) < ($2, $3) AND t.at >= $4",
      query.accepts ? ", (SELECT labels FROM runlens_labels l WHERE l.run = t.run)" : "");
  for (const std::vector<std::string>& others : query.tags) {
    if (&others == &tags) continue;
    std::vector<std::string> places;
    places.reserve(others.size());
    std::string limits;
    for (const std::string& tag : others) {
      places.push_back(bind(tag));
      if (const std::int64_t since = TaggedSince(query, tag); since > 0)
        limits += fmt::format(" WHEN {} THEN {}", places.back(), since);
    }
    sql += fmt::format(
        " AND EXISTS (SELECT 1 FROM runlens_tags o WHERE o.tag IN ({}) AND o.at = t.at AND o.run = t.run{})",
        Join(places, ", "), limits.empty() ? "" : fmt::format(" AND o.at >= CASE o.tag{} ELSE 0 END", limits));
  }
  if (!query.search.empty()) {
    // Its first condition is that of the index runlens_texts, word for word.
    sql += fmt::format(
        " AND EXISTS (SELECT 1 FROM runlens_tags s WHERE substr(s.tag, 1, 5) = 'text:' AND s.at = t.at"
        " AND s.run = t.run AND lower(s.tag) LIKE lower({}) ESCAPE '!')",
        bind(PatternOfTextsWith(query.search)));
  }
  if (IsSet(query.window.from)) {
    sql += fmt::format(" AND (t.at >= {0} OR (SELECT over_at FROM runlens_runs WHERE id = t.run) >= {0})",
                       bind(ToUnixSeconds(query.window.from)));
  }
  sql += " ORDER BY t.at DESC, t.run DESC LIMIT $5";
  for (const std::string& tag : tags) {
    parameters[0] = tag;
    parameters[3] = std::max(oldest, TaggedSince(query, tag));
    RETURN_IF_ERROR(Collect(database, sql, parameters, query, found));
  }
  return {};
}

}  // namespace

Result<std::vector<HistoryPosition>> FindRuns(Database& database, const HistoryQuery& query) {
  Positions found;
  const Result<bool> can_answer = query.accepts ? KeepsLabels(database) : true;
  RETURN_IF_ERROR(can_answer);
  if (!*can_answer || std::ranges::any_of(query.tags, [](const auto& tags) { return tags.empty(); }))
    return std::vector<HistoryPosition>();
  HistoryPosition after = query.after;
  if (IsSet(query.window.to)) after = std::min(after, {ToUnixSeconds(query.window.to), INT64_MAX});
  const std::int64_t midnight = ToUnixSeconds(MidnightBefore(query.window.from));
  const std::vector<std::string> any{std::string(kAnyRunTag)};
  RETURN_IF_ERROR(Scan(database, query, query.tags.empty() ? any : query.tags.front(), after, midnight, found));
  // Of the runs that are older than the window's first day, few reach into it, and their tags say which.
  if (IsSet(query.window.from) && found.size() < query.limit) {
    RETURN_IF_ERROR(Scan(database, query, {std::string(kNotOverTag), MidnightTag(query.window.from)},
                         std::min(after, {midnight, 0}), 0, found));
  }
  std::vector<HistoryPosition> page(found.begin(), found.end());
  page.resize(std::min(page.size(), query.limit));
  return page;
}

Result<std::optional<RunRecord>> LoadRun(Database& database, std::int64_t row_id) {
  Result<std::optional<RunRecord>> record;
  RETURN_IF_ERROR(database.Run("SELECT record FROM runlens_runs WHERE id = $1", {row_id},
                               [&](SqlRow row) { record = DecodeRecord(row[0]); }));
  return record;
}

Result<std::vector<RunRecord>> LoadRuns(Database& database, const std::vector<HistoryPosition>& positions) {
  std::vector<RunRecord> records;
  for (const HistoryPosition& position : positions) {
    Result<std::optional<RunRecord>> record = LoadRun(database, position.row_id);
    RETURN_IF_ERROR(record);
    if (*record) records.push_back(**std::move(record));
  }
  return records;
}

Result<std::optional<RunRecord>> LoadRecordOf(Database& database, const RunRecord& observation) {
  if (observation.uid != observation.run_id) {
    Result<std::optional<RunRecord>> found = LoadRun(database, RowIdOf(observation.uid));
    // A pod can name any UID as its owner's, and must not reach another namespace's record that way.
    const bool is_anothers =
        found && found->has_value() &&
        std::tie(found->value().system, found->value().ns) != std::tie(observation.system, observation.ns);
    return is_anothers ? LoadRun(database, RowIdOf(observation.uid + "@" + observation.ns)) : found;
  }
  // A group of pods has no UID, and seems to get younger as its oldest pods go. It is the newest record of its name
  // that began no later, unless that one was gone before it began.
  const auto namesakes =
      FindRuns(database,
               {.tags = {{MakeTag("name", observation.name)}, {NamespaceTag(observation.system, observation.ns)}},
                .window = {.to = observation.created_at},
                .limit = 8})
          .and_then(std::bind_front(LoadRuns, std::ref(database)));
  RETURN_IF_ERROR(namesakes);
  for (const RunRecord& record : *namesakes) {
    if (record.run_id != observation.run_id) continue;
    const Time gone_at = IsSet(record.unseen_since) ? record.unseen_since : record.deleted_at;
    if (record.created_at == observation.created_at || !record.is_deleted() || observation.created_at < gone_at)
      return record;
    break;
  }
  return std::nullopt;
}

Result<std::string> LoadLog(Database& database, const RunRecord& record) {
  std::string log;
  RETURN_IF_ERROR(database.Run("SELECT log FROM runlens_logs WHERE run = $1", {RowIdOf(record.uid)},
                               [&](SqlRow row) { log = MaskKeptLog(row[0]); }));
  return log;
}

Result<void> ForEachSpan(Database& database, const SpanQuery& query, const std::function<void(UsageSpan)>& visit) {
  const Result<bool> with_labels = query.with_labels ? KeepsLabels(database) : false;
  RETURN_IF_ERROR(with_labels);
  const std::string sql = fmt::format(
      "SELECT uid, run_id, system, namespace, local_queue, cluster_queue, accelerator, gpus, shared, began_at, "
      "ended_at, fate, run, {} FROM runlens_spans s WHERE ended_at > $1 AND began_at < $2 AND ($3 = '' OR namespace = "
      "$3)",
      *with_labels ? "(SELECT labels FROM runlens_labels l WHERE l.run = s.run)" : "''");
  return database.Run(sql, {ToUnixSeconds(query.window.from), ToUnixSeconds(query.window.to), KeyText(query.ns)},
                      [&](SqlRow row) {
                        if (query.hidden.contains(NumberIn(row[12]))) return;
                        visit({.uid = std::string(row[0]),
                               .run_id = std::string(row[1]),
                               .system = SystemNamed(row[2]),
                               .ns = std::string(row[3]),
                               .local_queue = std::string(row[4]),
                               .cluster_queue = std::string(row[5]),
                               .accelerator = std::string(row[6]),
                               .gpus = NumberIn(row[7]),
                               .shared = std::string(row[8]),
                               .period = {TimeIn(row[9]), TimeIn(row[10])},
                               .fate = FateNamed(row[11]),
                               .labels = DecodeLabels(row[13])});
                      });
}

Result<std::vector<WatchPeriod>> LoadWatches(Database& database) {
  std::vector<WatchPeriod> watches;
  RETURN_IF_ERROR(
      database.Run("SELECT system, namespace, began_at, ended_at FROM runlens_watches", {}, [&](SqlRow row) {
        watches.push_back({SystemNamed(row[0]), std::string(row[1]), {TimeIn(row[2]), TimeIn(row[3])}});
      }));
  return watches;
}

Result<std::vector<StoredNamespace>> LoadNamespaces(Database& database) {
  std::vector<StoredNamespace> namespaces;
  RETURN_IF_ERROR(database.Run("SELECT system, name FROM runlens_namespaces", {},
                               [&](SqlRow row) { namespaces.push_back({SystemNamed(row[0]), std::string(row[1])}); }));
  return namespaces;
}

Result<Time> NewestRunOfOtherTenants(Database& database, std::string_view ns, std::string_view uid) {
  Time newest;
  const Result<std::int64_t> version = database.ReadVersion();
  RETURN_IF_ERROR(version);
  if (*version < kVersionWithOwners) return newest;
  RETURN_IF_ERROR(database.Run("SELECT max(newest_run_at) FROM runlens_tenants WHERE namespace = $1 AND uid <> $2",
                               {KeyText(ns), KeyText(uid)}, [&](SqlRow row) { newest = TimeIn(row[0]); }));
  return newest;
}

}  // namespace runlens
