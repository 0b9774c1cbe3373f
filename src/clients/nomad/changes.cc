#include "clients/nomad/changes.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/io/line_reader.h"
#include "base/parallel.h"

namespace runlens {
namespace {

constexpr Duration kFirstHeartbeatWithin = 3s;
constexpr Duration kLongestSilence = 40s;  // A heartbeat comes every 30 seconds.
constexpr std::string_view kStreamEnded = "the event stream ended";
constexpr std::size_t kMostLineBytes = std::size_t{256} << 20U;

Result<void> ReadEvents(const NomadClient& client, const NomadRequest& request,
                        const std::function<bool(const Json::Array&)>& on_events) {
  const Result<HttpResponse> response = client.Get(request);
  RETURN_IF_ERROR(response);
  LineReader lines(*response->body, kMostLineBytes);
  while (true) {
    const Result<std::optional<Line>> line = lines.Next();
    RETURN_IF_ERROR(line);
    if (!*line) return Fail(Code::kUnavailable, "{}", kStreamEnded);
    if ((*line)->text.empty()) continue;
    const Result<Json> write = Json::Parse((*line)->text);
    if (!write) return Fail(Code::kUnavailable, "the event stream broke off");
    if (!on_events((*write)["Events"].items())) return {};
  }
}

}  // namespace

Result<void> StreamEvents(const NomadClient& client, const EventSubscription& subscription,
                          const std::function<bool(const Json::Array& events)>& on_events) {
  std::stop_source give_up;
  const std::stop_callback relay(subscription.stop, [&] { give_up.request_stop(); });
  std::atomic<bool> has_spoken = false;
  const std::jthread timer([&](const std::stop_token& done) {
    if (SleepFor(kFirstHeartbeatWithin, done) && !has_spoken) give_up.request_stop();
  });
  NomadRequest request{
      .path = "/v1/event/stream",
      .query = {{"namespace", subscription.ns}, {"index", std::to_string(subscription.after_index + 1)}},
      .stop = give_up.get_token(),
      .idle_timeout = kLongestSilence,
      .open_ended = true};
  for (const std::string& topic : subscription.topics) request.query.emplace_back("topic", topic);
  Result<void> outcome = ReadEvents(client, request, [&](const Json::Array& events) {
    has_spoken = true;
    return on_events(events);
  });
  if (outcome || has_spoken || subscription.stop.stop_requested()) return outcome;
  if (!give_up.stop_requested() && outcome.error().message != kStreamEnded) return outcome;
  return Fail(Code::kForbidden, "the event stream is denied");
}

Result<void> AwaitNewer(const NomadClient& client, std::span<const BlockingQuery> queries, Duration longest,
                        const std::stop_token& stop) {
  std::stop_source answered;
  const std::stop_callback relay(stop, [&] { answered.request_stop(); });
  Result<void> first;
  ForEachInParallel(queries.size(), queries.size(), [&](std::size_t i) {
    NomadRequest request{.path = queries[i].path,
                         .query = queries[i].query,
                         .stop = answered.get_token(),
                         .idle_timeout = longest + 10s,
                         .open_ended = true};
    request.query.emplace_back("index", std::to_string(std::max<std::int64_t>(queries[i].index, 1)));
    request.query.emplace_back("wait", fmt::format("{}ms", longest / 1ms));
    request.query.emplace_back("per_page", "1");
    const Result<HttpResponse> response = client.Get(request);
    if (answered.request_stop() && !response) first = Failure(response.error());
  });
  return first;
}

}  // namespace runlens
