#include "history/store/schema.h"

#include <utility>
#include <vector>
#include "base/text/strings.h"
#include "history/records/record_json.h"

namespace runlens {
namespace {

// Each entry takes the database from the version before to its own, from 1 on. Append only.
// Only a server migrates, so the other commands must be able to read each version as it is.
// Times are Unix seconds, and an end that has not come is the largest BIGINT.
constexpr std::string_view kMigrations[] = {
    R"sql(
CREATE TABLE runlens_runs (id {id} PRIMARY KEY, over_at BIGINT NOT NULL, record TEXT NOT NULL);
CREATE TABLE runlens_logs (run {id} PRIMARY KEY, log TEXT NOT NULL);
CREATE TABLE runlens_tags (tag TEXT NOT NULL, at BIGINT NOT NULL, run BIGINT NOT NULL,
  PRIMARY KEY (tag, at, run)) {clustered};
CREATE INDEX runlens_texts ON runlens_tags (at, run, tag) WHERE substr(tag, 1, 5) = 'text:';
CREATE TABLE runlens_spans (run BIGINT NOT NULL, id TEXT NOT NULL, uid TEXT NOT NULL, run_id TEXT NOT NULL,
  system TEXT NOT NULL, namespace TEXT NOT NULL, local_queue TEXT NOT NULL, cluster_queue TEXT NOT NULL,
  accelerator TEXT NOT NULL, gpus BIGINT NOT NULL, shared TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, fate TEXT NOT NULL, PRIMARY KEY (run, id));
CREATE INDEX runlens_spans_by_end ON runlens_spans (ended_at, began_at);
CREATE TABLE runlens_namespaces (system TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (system, name)) {clustered};
CREATE TABLE runlens_watches (system TEXT NOT NULL, namespace TEXT NOT NULL, began_at BIGINT NOT NULL,
  ended_at BIGINT NOT NULL, PRIMARY KEY (system, namespace, began_at)) {clustered})sql",
    R"sql(
CREATE TABLE runlens_marks (kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, value)) {clustered};
CREATE TABLE runlens_tenants (namespace TEXT NOT NULL, uid TEXT NOT NULL, newest_run_at BIGINT NOT NULL,
  PRIMARY KEY (namespace, uid)) {clustered})sql",
    // No table changes, but spans can be "measured" or "idle", which an earlier release would add to the GPU-hours.
    "",
    // The last three tables are those of notify/ledger.cc, whose times are milliseconds.
    R"sql(
CREATE TABLE runlens_labels (run {id} PRIMARY KEY, labels TEXT NOT NULL);
INSERT INTO runlens_tags SELECT 'unlabelled', at, run FROM runlens_tags WHERE tag = 'any' ON CONFLICT DO NOTHING;
CREATE TABLE runlens_sightings (name TEXT NOT NULL PRIMARY KEY, told_at BIGINT NOT NULL,
  keep_until BIGINT NOT NULL) {clustered};
CREATE INDEX runlens_sightings_by_end ON runlens_sightings (keep_until);
CREATE TABLE runlens_deliveries (sink TEXT NOT NULL, id TEXT NOT NULL, batch TEXT NOT NULL, queued_at BIGINT NOT NULL,
  retry_at BIGINT NOT NULL, attempts BIGINT NOT NULL, event TEXT NOT NULL, PRIMARY KEY (sink, id));
CREATE TABLE runlens_sinks (sink TEXT NOT NULL PRIMARY KEY, busy_until BIGINT NOT NULL) {clustered})sql",
};

// Decoding upgrades a record. A damaged one stays as it is, for its reader to report.
Result<void> RewriteRecords(Database& database) {
  for (std::int64_t last = -1;;) {
    std::vector<std::pair<std::int64_t, Result<RunRecord>>> page;
    const auto add = [&](SqlRow row) { page.emplace_back(ParseInteger(row[0]).value_or(0), DecodeRecord(row[1])); };
    RETURN_IF_ERROR(
        database.Run("SELECT id, record FROM runlens_runs WHERE id > $1 ORDER BY id LIMIT 500", {last}, add));
    if (page.empty()) return {};
    for (const auto& [id, record] : page) {
      if (record)
        RETURN_IF_ERROR(database.Run("UPDATE runlens_runs SET record = $2 WHERE id = $1", {id, EncodeRecord(*record)}));
    }
    last = page.back().first;
  }
}

}  // namespace

Result<std::int64_t> CheckVersion(Database& database) {
  Result<std::int64_t> version = database.ReadVersion();
  if (!version || *version <= std::ssize(kMigrations)) return version;
  return Fail(Code::kInvalid, "it has schema version {}, and this runlens knows only up to {}; use a newer one",
              *version, std::ssize(kMigrations));
}

Result<void> Migrate(Database& database) {
  RETURN_IF_ERROR(CheckVersion(database));
  RETURN_IF_ERROR(database.PrepareForWriting());
  RETURN_IF_ERROR(database.BeginWriting());
  // Another replica can have been quicker.
  const Result<std::int64_t> found = CheckVersion(database);
  RETURN_IF_ERROR(found);
  for (std::int64_t version = *found; version < std::ssize(kMigrations); ++version) {
    for (const std::string_view statement : Split(kMigrations[version], ';'))
      RETURN_IF_ERROR(database.Run(database.InDialect(statement)));
    RETURN_IF_ERROR(database.WriteVersion(version + 1));
  }
  if (*found == 1) RETURN_IF_ERROR(RewriteRecords(database));
  return database.Run("COMMIT");
}

}  // namespace runlens
