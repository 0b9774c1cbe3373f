#include "clients/google/logging_client.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"
#include "clients/google/exchange.h"
#include "net/url.h"

namespace runlens {
namespace {

// A project has 60, for all its readers.
constexpr std::size_t kCallsPerMinute = 55;
constexpr Duration kShortWait = 5s;
constexpr Duration kLongWait = 2min;
constexpr std::string_view kQuotaAdvice =
    "a project allows all its readers 60 reads a minute; try again in a minute, or narrow the search with --since";

bool IsResourceName(std::string_view name) {
  constexpr std::string_view kParents[] = {"projects", "folders", "organizations", "billingAccounts"};
  const std::vector<std::string_view> parts = Split(name, '/');
  const bool is_view = parts.size() == 8 && parts[2] == "locations" && parts[4] == "buckets" && parts[6] == "views";
  return (parts.size() == 2 || is_view) && std::ranges::count(kParents, parts[0]) > 0 &&
         std::ranges::none_of(parts, &std::string_view::empty);
}

Failure Explain(const Error& error, const EntriesRequest& request, std::string_view resource) {
  Code code = error.code;
  std::string advice;
  if (code == Code::kForbidden && Contains(error.message, "serviceusage")) {
    advice = "; grant roles/serviceusage.serviceUsageConsumer on the quota project";
  } else if (code == Code::kForbidden) {
    advice = Contains(resource, "/views/") ? "; grant roles/logging.viewAccessor" : "; grant roles/logging.viewer";
  } else if (code == Code::kRateLimited) {
    advice = fmt::format("; {}", kQuotaAdvice);
  } else if (code == Code::kNotFound) {
    advice = "; check the resource in --log-store";
    code = Code::kUnavailable;
  } else if (code == Code::kInvalid) {
    code = request.page_token.empty() ? Code::kUnavailable : Code::kExpired;
  }
  return Fail(code, "read Cloud Logging in {}: {}{}", resource, error.message, advice);
}

}  // namespace

Result<std::unique_ptr<CloudLoggingClient>> CloudLoggingClient::Create(std::string_view resource,
                                                                       const std::string& endpoint) {
  std::string name =
      resource.empty() || Contains(resource, "/") ? std::string(resource) : fmt::format("projects/{}", resource);
  if (!name.empty() && !IsResourceName(name)) {
    return Fail(Code::kInvalid, "\"{}\" is not projects/P or a view, projects/P/locations/L/buckets/B/views/V",
                resource);
  }
  std::string base = endpoint.empty() ? "https://logging.googleapis.com" : endpoint;
  const Result<Url> url = Url::Parse(base);
  if (!url || !url->is_http()) {
    return Fail(Code::kInvalid, "--cloud-logging-endpoint is not a URL such as https://logging.googleapis.com");
  }
  base.erase(base.find_last_not_of('/') + 1);
  return std::make_unique<CloudLoggingClient>(std::move(name), base + "/v2/entries:list");
}

CloudLoggingClient::CloudLoggingClient(std::string resource, std::string url)
    : resource_(std::move(resource)),
      url_(std::move(url)),
      credentials_("https://www.googleapis.com/auth/logging.read"),
      quota_(kCallsPerMinute) {}

Result<Json> CloudLoggingClient::List(const EntriesRequest& request) const {
  Result<GoogleIdentity> identity = credentials_.Get(request.stop);
  RETURN_IF_ERROR(identity);
  if (resource_.empty() && identity->project.empty()) {
    return Fail(Code::kUnavailable,
                "the Google credentials name no project; use --log-store cloud-logging:projects/PROJECT, or set "
                "GOOGLE_CLOUD_PROJECT");
  }
  const std::string resource = resource_.empty() ? "projects/" + identity->project : resource_;
  Result<Json> reply = Send(request, *identity, resource);
  if (!reply && reply.error().code == Code::kUnauthenticated) {
    identity = credentials_.Get(request.stop, identity->token);
    RETURN_IF_ERROR(identity);
    reply = Send(request, *identity, resource);
  }
  return reply ? reply : Explain(reply.error(), request, resource);
}

Result<Json> CloudLoggingClient::Send(const EntriesRequest& request, const GoogleIdentity& identity,
                                      const std::string& resource) const {
  const std::optional<Duration> wait = quota_.Book(SystemNow(), request.can_wait ? kLongWait : kShortWait);
  if (!wait) return Fail(Code::kRateLimited, "the read quota is used up");
  if (!SleepFor(*wait, request.stop)) return Fail(Code::kCancelled, "cancelled");

  JsonWriter body;
  body.BeginObject().Key("resourceNames").BeginArray().Value(resource).EndArray();
  body.Field("filter", request.filter).Field("pageSize", request.page_size);
  body.Field("orderBy", request.newest_first ? "timestamp desc" : "timestamp asc");
  if (!request.page_token.empty()) body.Field("pageToken", request.page_token);
  HttpRequest post{.method = "POST",
                   .url = url_,
                   .headers = {{"Content-Type", "application/json"}, {"Authorization", "Bearer " + identity.token}},
                   .body = body.EndObject().Take(),
                   .stop = request.stop};
  if (!identity.quota_project.empty()) post.headers.emplace_back("X-Goog-User-Project", identity.quota_project);
  return ExchangeForJson(http_, post);
}

}  // namespace runlens
