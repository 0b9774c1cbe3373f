#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clients/nomad/client.h"

// Nomad's two ways of saying that something has changed.
namespace runlens {

struct EventSubscription {
  std::vector<std::string> topics;  // "Job", "Allocation:web".
  std::string ns;                   // "*" for all.
  std::int64_t after_index = 0;
  std::stop_token stop;
};

// Passes on the events of each write, and none for a heartbeat, until `on_events` returns false.
// kForbidden if the stream is denied, which Nomad shows only by keeping silent, or by ending it without a word.
Result<void> StreamEvents(const NomadClient& client, const EventSubscription& subscription,
                          const std::function<bool(const Json::Array& events)>& on_events);

struct BlockingQuery {
  std::string path;
  Fields query;
  std::int64_t index = 0;  // Of the reply that the caller has.
};

// Waits until one of `queries` has a newer reply, or fails, or `longest` has passed.
Result<void> AwaitNewer(const NomadClient& client, std::span<const BlockingQuery> queries, Duration longest,
                        const std::stop_token& stop);

}  // namespace runlens
