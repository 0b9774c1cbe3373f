#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "history/store/database.h"
#include "notify/sighting.h"

// What has been seen and what is still to be delivered, in the tables of a history. Each of these runs inside its
// caller's writing transaction, so replicas take turns, and an event is queued exactly when it is first noted.
namespace runlens {

inline constexpr std::int64_t kMostQueuedForOneSink = 5000;

struct Notification {
  std::string id;
  std::string batch;  // The same for events that one message can tell.
  std::string event;  // JSON, as a webhook gets it.
  std::int64_t attempts = 0;
};

struct NotificationReport {
  std::string sink;
  std::vector<Notification> delivered;
  std::vector<Notification> failed;
  std::string error;
  Duration rest{};  // Before the next request to that sink, by any replica.
};

// Since when some server has looked for `event`. What happened earlier is the past.
Result<Time> WatchedSince(Database& database, RunEvent event, Time started_at);
// Notes `sighting` by a server that started at `started_at`, and returns whether it is news.
Result<bool> NoteSighting(Database& database, const Sighting& sighting, Time started_at, Time now);
// Each of those states goes on until its time, at least.
Result<void> ProlongStates(Database& database, const std::map<std::string, Time>& states);
// Call it only once a server has had the time to see again, and prolong, the states that go on.
Result<void> ForgetSightings(Database& database, Time now);

Result<void> QueueNotification(Database& database, const std::string& sink, const Notification& notification, Time now);
Result<std::map<std::string, std::int64_t>> CountQueued(Database& database);
// Gives up on what is too old, and on the oldest of too many. Returns how many that were.
Result<std::int64_t> DropOverdue(Database& database, const std::string& sink, Time now);
// Of all sinks, for those that are no longer set.
Result<void> DropAbandoned(Database& database, Time now);

// These two keep `sink` for the caller until it reports, or has had the time to. They give nothing while another has
// it. Some that are due, the oldest first.
Result<std::vector<Notification>> ClaimEach(Database& database, const std::string& sink, Time now);
// One whole batch, once none has joined it for `quiet`, or its first has waited several times as long.
Result<std::vector<Notification>> ClaimBatch(Database& database, const std::string& sink, Duration quiet, Time now);
Result<void> SaveReport(Database& database, const NotificationReport& report, Time now);

}  // namespace runlens
