#include <memory>
#include <utility>

#include "operations/fleet/fleet_schema.h"
#include "operations/runs/changes.h"
#include "server/routes.h"

namespace runlens {
namespace {

constexpr std::string_view kPrefix = "/api/v1/inspect/";
constexpr std::string_view kLinesType = "application/x-ndjson";
constexpr std::string_view kEventsType = "text/event-stream";

Request RequestOf(const Call& call) { return {.caller = call.caller, .arguments = call.query, .stop = call.http.stop}; }

ServerResponse Unbuffered(std::string_view content_type) {
  ServerResponse response = MakeResponse(content_type, "");
  response.headers.emplace_back("X-Accel-Buffering", "no");  // For nginx.
  return response;
}

Result<ServerResponse> Inspect(const Operation& operation, Fleet& fleet, const Call& call) {
  Request request = RequestOf(call);
  if (!operation.body.empty()) {
    // Proxies log URLs.
    if (request.arguments.Has(operation.body))
      return Fail(Code::kInvalid, "{} is the request's body, and no part of its URL", operation.body);
    request.arguments.Add(operation.body, call.http.body);
  }
  Result<Reply> reply = Invoke(operation, fleet, std::move(request));
  RETURN_IF_ERROR(reply);
  // Either argument asks an operation for one JSON value a line, each as soon as it is known.
  const bool is_lines = call.query.GetBoolean("follow") || call.query.GetBoolean("stream");
  if (!is_lines) return MakeResponse(kJsonType, *std::move(reply));
  ServerResponse response = Unbuffered(kLinesType);
  response.stream = *std::move(reply);
  return response;
}

void TakeAsBody(std::string_view name, Route& route) {
  route.method = "POST";
  route.request_type = "application/yaml";
  route.request_schema = R"({"type": "string"})";
  std::erase_if(route.parameters, [&](const Parameter& parameter) { return parameter.name == name; });
}

class ChangeEvents final : public EventSource {
 public:
  explicit ChangeEvents(std::unique_ptr<ChangeStream> changes) : changes_(std::move(changes)) {}

  Result<std::string> Poll() override {
    const Result<std::vector<ChangeEvent>> events = changes_->Poll();
    RETURN_IF_ERROR(events);
    std::string text;
    for (const ChangeEvent& event : *events) {
      text.append("event: ").append(event.type).append("\ndata: ").append(event.data).append("\n\n");
    }
    return text;
  }

 private:
  std::unique_ptr<ChangeStream> changes_;
};

Result<ServerResponse> FollowChanges(Fleet& fleet, const Call& call) {
  Result<std::unique_ptr<ChangeStream>> changes = OpenChanges(fleet, RequestOf(call), call.http.wake);
  RETURN_IF_ERROR(changes);
  ServerResponse response = Unbuffered(kEventsType);
  response.events = std::make_unique<ChangeEvents>(*std::move(changes));
  return response;
}

}  // namespace

std::vector<Route> InspectRoutes(Fleet& fleet, const ServerOptions& /*options*/) {
  std::vector<Route> routes;
  for (const Operation* operation : Operations()) {
    routes.push_back({.path = fmt::format("{}{}", kPrefix, operation->name),
                      .answer = [operation, &fleet](const Call& call) { return Inspect(*operation, fleet, call); },
                      .rights = NoRights,
                      .help = operation->help,
                      .parameters = WithClusterParameter(operation->parameters),
                      .reply_schema = FleetSchemaOf(*operation)});
    if (std::ranges::count(operation->parameters, "stream", &Parameter::name) > 0) {
      routes.back().other_content_types = {kLinesType};
    }
    if (!operation->body.empty()) TakeAsBody(operation->body, routes.back());
  }
  routes.push_back({.path = fmt::format("{}changes", kPrefix),
                    .answer = [&fleet](const Call& call) { return FollowChanges(fleet, call); },
                    .rights = NoRights,
                    .help = "Server-sent events. `reset`: forget all runs. `run`: the row of a new or changed run. "
                            "`removed`: the `run_id` of one that is gone. `summary`: the counts, after each round.",
                    .parameters = WithClusterParameter(ChangeStream::Parameters()),
                    .content_type = kEventsType});
  return routes;
}

}  // namespace runlens
