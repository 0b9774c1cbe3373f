#include "notify/ledger.h"

#include <algorithm>
#include <optional>

#include "base/backoff.h"
#include "base/text/strings.h"
#include "history/store/tags.h"

namespace runlens {
namespace {

// A run that fails for good so soon after its first trouble was told needs no second message.
constexpr Duration kSaysTheSameFor = 5min;
constexpr Duration kClaimLasts = 30s;  // Longer than a sink takes to report.
constexpr std::int64_t kClaimedAtOnce = 50;
constexpr int kQuietTimesAtMost = 8;
constexpr Duration kLongestRetryWait = 1min;

std::int64_t Milliseconds(Time time) { return time.time_since_epoch() / 1ms; }
Time TimeInColumn(std::string_view column) { return Time(std::chrono::milliseconds(ParseInteger(column).value_or(0))); }

struct NotedSighting {
  Time told_at;  // Not set if it was not news.
  Time keep_until;
};

Result<std::optional<NotedSighting>> FindSighting(Database& database, const std::string& name) {
  std::optional<NotedSighting> noted;
  RETURN_IF_ERROR(database.Run("SELECT told_at, keep_until FROM runlens_sightings WHERE name = $1", {KeyText(name)},
                               [&](SqlRow row) { noted = {TimeInColumn(row[0]), TimeInColumn(row[1])}; }));
  return noted;
}

Result<void> SaveSighting(Database& database, const std::string& name, Time told_at, Time keep_until) {
  return database.Run(
      "INSERT INTO runlens_sightings VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET told_at = $2, keep_until = "
      "$3",
      {KeyText(name), Milliseconds(told_at), Milliseconds(keep_until)});
}

Result<void> KeepSinkBusy(Database& database, const std::string& sink, Time until) {
  return database.Run("INSERT INTO runlens_sinks VALUES ($1, $2) ON CONFLICT (sink) DO UPDATE SET busy_until = $2",
                      {sink, Milliseconds(until)});
}

// `rest_of_query` follows "WHERE sink = $1", and has the time as $2.
Result<std::vector<Notification>> Claim(Database& database, const std::string& sink, Time now,
                                        std::string_view rest_of_query, std::vector<SqlValue> more_parameters) {
  bool is_busy = false;
  RETURN_IF_ERROR(database.Run("SELECT 1 FROM runlens_sinks WHERE sink = $1 AND busy_until > $2",
                               {sink, Milliseconds(now)}, [&](SqlRow /*row*/) { is_busy = true; }));
  std::vector<Notification> claimed;
  if (is_busy) return claimed;
  more_parameters.insert(more_parameters.begin(), {SqlValue(sink), SqlValue(Milliseconds(now))});
  RETURN_IF_ERROR(database.Run(
      fmt::format("SELECT id, batch, event, attempts FROM runlens_deliveries WHERE sink = $1 {}", rest_of_query),
      more_parameters, [&](SqlRow row) {
        claimed.push_back(
            {std::string(row[0]), std::string(row[1]), std::string(row[2]), ParseInteger(row[3]).value_or(0)});
      }));
  if (!claimed.empty()) RETURN_IF_ERROR(KeepSinkBusy(database, sink, now + kClaimLasts));
  return claimed;
}

}  // namespace

Result<Time> WatchedSince(Database& database, RunEvent event, Time started_at) {
  const std::string name = fmt::format("watching {}", RunEventName(event));
  const auto noted = FindSighting(database, name);
  RETURN_IF_ERROR(noted);
  if (*noted) return (*noted)->told_at;
  RETURN_IF_ERROR(SaveSighting(database, name, started_at, Time::max()));
  return started_at;
}

Result<bool> NoteSighting(Database& database, const Sighting& sighting, Time started_at, Time now) {
  const Result<Time> since = WatchedSince(database, sighting.event, started_at);
  RETURN_IF_ERROR(since);
  bool is_news = sighting.at >= std::max(*since, now - kNewsLasts);
  if (!is_news && !sighting.is_state()) return false;
  const auto noted = FindSighting(database, sighting.name);
  RETURN_IF_ERROR(noted);
  // A state that a server finds at its start has gone on while nothing was there to prolong it.
  if (*noted && (!sighting.is_state() || (*noted)->keep_until >= now || sighting.at < started_at)) return false;
  if (is_news && !sighting.follows.empty()) {
    const auto earlier = FindSighting(database, sighting.follows);
    RETURN_IF_ERROR(earlier);
    is_news = !*earlier || (*earlier)->told_at < sighting.at - kSaysTheSameFor;
    // A replica that has missed the end still holds the earlier sighting.
    if (is_news && !sighting.can_recur)
      RETURN_IF_ERROR(SaveSighting(database, sighting.follows, Time(), now + kSaysTheSameFor));
  }
  const Time keep_until = now + (sighting.is_state() ? sighting.ends_after : 2 * kNewsLasts);
  RETURN_IF_ERROR(SaveSighting(database, sighting.name, is_news ? now : Time(), keep_until));
  return is_news;
}

Result<void> ProlongStates(Database& database, const std::map<std::string, Time>& states) {
  for (const auto& [name, until] : states) {
    RETURN_IF_ERROR(database.Run("UPDATE runlens_sightings SET keep_until = $2 WHERE name = $1 AND keep_until < $2",
                                 {KeyText(name), Milliseconds(until)}));
  }
  return {};
}

Result<void> ForgetSightings(Database& database, Time now) {
  return database.Run("DELETE FROM runlens_sightings WHERE keep_until < $1", {Milliseconds(now)});
}

Result<void> QueueNotification(Database& database, const std::string& sink, const Notification& notification,
                               Time now) {
  return database.Run("INSERT INTO runlens_deliveries VALUES ($1, $2, $3, $4, $4, 0, $5) ON CONFLICT DO NOTHING",
                      {sink, notification.id, notification.batch, Milliseconds(now), notification.event});
}

Result<std::map<std::string, std::int64_t>> CountQueued(Database& database) {
  std::map<std::string, std::int64_t> counts;
  RETURN_IF_ERROR(database.Run("SELECT sink, count(*) FROM runlens_deliveries GROUP BY sink", {},
                               [&](SqlRow row) { counts[std::string(row[0])] = ParseInteger(row[1]).value_or(0); }));
  return counts;
}

Result<std::int64_t> DropOverdue(Database& database, const std::string& sink, Time now) {
  std::int64_t dropped = 0;
  RETURN_IF_ERROR(
      database.Run("DELETE FROM runlens_deliveries WHERE sink = $1 AND (queued_at < $2 OR id NOT IN "
                   "(SELECT id FROM runlens_deliveries WHERE sink = $1 ORDER BY queued_at DESC LIMIT $3)) RETURNING 1",
                   {sink, Milliseconds(now - kNewsLasts), kMostQueuedForOneSink}, [&](SqlRow /*row*/) { ++dropped; }));
  return dropped;
}

Result<void> DropAbandoned(Database& database, Time now) {
  return database.Run("DELETE FROM runlens_deliveries WHERE queued_at < $1", {Milliseconds(now - 2 * kNewsLasts)});
}

Result<std::vector<Notification>> ClaimEach(Database& database, const std::string& sink, Time now) {
  return Claim(database, sink, now, "AND retry_at <= $2 ORDER BY retry_at, id LIMIT $3", {kClaimedAtOnce});
}

Result<std::vector<Notification>> ClaimBatch(Database& database, const std::string& sink, Duration quiet, Time now) {
  return Claim(database, sink, now,
               "AND batch = (SELECT batch FROM runlens_deliveries WHERE sink = $1 GROUP BY batch "
               "HAVING min(retry_at) <= $2 AND (max(queued_at) <= $3 OR min(queued_at) <= $4) "
               "ORDER BY min(retry_at) LIMIT 1) ORDER BY queued_at, id",
               {Milliseconds(now - quiet), Milliseconds(now - kQuietTimesAtMost * quiet)});
}

Result<void> SaveReport(Database& database, const NotificationReport& report, Time now) {
  for (const Notification& notification : report.delivered)
    RETURN_IF_ERROR(
        database.Run("DELETE FROM runlens_deliveries WHERE sink = $1 AND id = $2", {report.sink, notification.id}));
  // Each has a wait of its own, so that one which is always refused holds up no other.
  for (const Notification& notification : report.failed) {
    Backoff backoff(1s, kLongestRetryWait);
    Duration wait = backoff.Next();
    for (std::int64_t i = 0; i < notification.attempts && wait < kLongestRetryWait; ++i) wait = backoff.Next();
    RETURN_IF_ERROR(
        database.Run("UPDATE runlens_deliveries SET attempts = attempts + 1, retry_at = $3 WHERE sink = $1 AND id = $2",
                     {report.sink, notification.id, Milliseconds(now + wait)}));
  }
  return KeepSinkBusy(database, report.sink, now + report.rest);
}

}  // namespace runlens
