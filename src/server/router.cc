#include "server/router.h"

#include <utility>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "server/guard.h"
#include "server/refusal.h"

namespace runlens {
namespace {

// A route's own header of the same name wins.
constexpr std::pair<std::string_view, std::string_view> kSafeHeaders[] = {
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

ServerResponse WithSafeHeaders(ServerResponse response) {
  for (const auto& [name, value] : kSafeHeaders) {
    if (FindHeader(response.headers, name).empty()) response.headers.emplace_back(name, value);
  }
  return response;
}

std::optional<Arguments> MatchPath(std::string_view pattern, std::string_view path) {
  Arguments values;
  while (Contains(pattern, "{")) {
    const std::string_view literal = Before(pattern, "{");
    if (!path.starts_with(literal)) return std::nullopt;
    path.remove_prefix(literal.size());
    const std::string_view name = Before(After(pattern, "{"), "}");
    const bool takes_rest = name.ends_with("...");
    const std::string_view escaped = takes_rest ? path : Before(path, "/");
    const Result<std::string> value = UnescapeUrl(escaped);
    // An empty name or namespace would turn a right to one thing into a question about all of them.
    if (!value || (value->empty() && !takes_rest)) return std::nullopt;
    values.Add(Before(name, "..."), *value);
    path.remove_prefix(escaped.size());
    pattern = After(pattern, "}");
  }
  if (pattern != path) return std::nullopt;
  return values;
}

}  // namespace

Router::Router(std::vector<Route> routes, std::shared_ptr<Authority> authority, CallerLimits limits,
               ReplyObserver observer)
    : routes_(std::move(routes)), authority_(std::move(authority)), limiter_(limits), observer_(std::move(observer)) {}

std::optional<ServerResponse> Router::AnswerAtOnce(const ServerRequest& request) const {
  Call call{.http = request};
  const Route* route = Find(call);
  if (!authority_) {
    Result<void> allowed = CheckLocal(request);
    if (allowed && (route == nullptr || !route->is_probe)) allowed = CheckOwner(request);
    if (!allowed) return Refuse(request, allowed.error());
  }
  if (route == nullptr || !route->is_public) return std::nullopt;
  return Follow(*route, call);
}

ServerResponse Router::Answer(const ServerRequest& request) const {
  const Result<Caller> caller = Identify(request);
  if (!caller) return Refuse(request, caller.error());
  Call call{.http = request, .caller = *caller};
  ServerResponse response = AnswerWithinLimits(call);
  response.caller = caller->name;
  return response;
}

Result<Caller> Router::Identify(const ServerRequest& request) const {
  if (!authority_) return Caller{};
  const std::string_view token = BearerToken(request.headers);
  RETURN_IF_ERROR(limiter_.AdmitToken(request.peer_address, token));
  Result<Caller> caller = authority_->Authenticate(request.headers, request.peer_certificates, request.stop);
  // An authority that is down has said nothing of the token.
  if (caller || caller.error().code == Code::kUnauthenticated) {
    limiter_.RecordToken(request.peer_address, token, caller.has_value());
  }
  return caller;
}

ServerResponse Router::AnswerWithinLimits(Call& call) const {
  const Result<CallerLimiter::Permit> under_way = limiter_.AdmitRequest(call.caller.name);
  if (!under_way) return Refuse(call.http, under_way.error());
  const Route* route = Find(call);
  ServerResponse response = route == nullptr ? RefuseUnrouted(call.http) : Follow(*route, call);
  if (!response.stream && !response.events) return response;
  Result<CallerLimiter::Permit> open_stream = limiter_.AdmitStream(call.caller.name);
  if (!open_stream) return Refuse(call.http, open_stream.error());
  response.lease = *std::move(open_stream);
  return response;
}

ServerResponse Router::Refuse(const ServerRequest& request, int status, const Error& error) const {
  return WithSafeHeaders(MakeRefusal(request.path, status, error));
}

ServerResponse Router::Refuse(const ServerRequest& request, const Error& error) const {
  return Refuse(request, StatusOfCode(error.code), error);
}

void Router::Observe(const ServerRequest& request, const ServerResponse& response, Duration took) const {
  if (!observer_) return;
  Call call{.http = request};
  const Route* route = Find(call);
  observer_({.request = request,
             .response = response,
             .route = route == nullptr ? "other" : std::string_view(route->path),
             .is_public = route != nullptr && route->is_public,
             .took = took});
}

const Route* Router::Find(Call& call) const {
  const std::string_view method = call.http.method == "HEAD" ? "GET" : std::string_view(call.http.method);
  for (const Route& route : routes_) {
    if (route.method != method) continue;
    if (std::optional<Arguments> values = MatchPath(route.path, call.http.path)) {
      call.path = *std::move(values);
      return &route;
    }
  }
  return nullptr;
}

ServerResponse Router::RefuseUnrouted(const ServerRequest& request) const {
  std::vector<std::string_view> methods;
  std::vector<std::string_view> paths;
  for (const Route& route : routes_) {
    paths.push_back(route.path);
    if (MatchPath(route.path, request.path)) methods.push_back(route.method == "GET" ? "GET, HEAD" : route.method);
  }
  if (methods.empty()) {
    const std::vector<std::string> near = NearNames(request.path, paths, 1);
    const std::string hint = near.empty() ? "/openapi.json lists the routes" : "did you mean " + near.front() + "?";
    return Refuse(request, {Code::kNotFound, fmt::format("there is nothing at {}; {}", request.path, hint)});
  }
  const std::string allowed = Join(methods, ", ");
  ServerResponse response =
      Refuse(request, 405, {Code::kInvalid, fmt::format("{} takes {}, not {}", request.path, allowed, request.method)});
  response.headers.emplace_back("Allow", allowed);
  return response;
}

ServerResponse Router::Follow(const Route& route, Call& call) const {
  Result<Fields> query = ParseQuery(call.http.query);
  if (!query) return Refuse(call.http, query.error());
  call.query = Arguments(*std::move(query));

  const bool guarded = authority_ && !route.is_public;
  std::vector<Right> rights = guarded ? route.rights(call) : std::vector<Right>();
  if (guarded) {
    const Result<void> allowed = CheckRights(*authority_, call.caller, rights, call.http.stop);
    if (!allowed) return Refuse(call.http, allowed.error());
  }
  Result<ServerResponse> response = route.answer(call);
  if (!response) {
    // The credentials that failed there are the server's own.
    if (response.error().code == Code::kUnauthenticated) response.error().code = Code::kUnavailable;
    return Refuse(call.http, response.error());
  }
  if (guarded) KeepChecking(*authority_, call.http, std::move(rights), *response);
  return WithSafeHeaders(*std::move(response));
}

}  // namespace runlens
