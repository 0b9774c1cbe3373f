#include "clients/google/logging_client.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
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
constexpr std::string_view kSharedQuotaAdvice =
    "this login has no quota project, so it shares one quota with all of gcloud's users; run `gcloud auth "
    "application-default set-quota-project PROJECT` for one where you have roles/serviceusage.serviceUsageConsumer";

bool IsResourceName(std::string_view name) {
  constexpr std::string_view kParents[] = {"projects", "folders", "organizations", "billingAccounts"};
  const std::vector<std::string_view> parts = Split(name, '/');
  const bool is_view = parts.size() == 8 && parts[2] == "locations" && parts[4] == "buckets" && parts[6] == "views";
  return (parts.size() == 2 || is_view) && std::ranges::count(kParents, parts[0]) > 0 &&
         std::ranges::none_of(parts, &std::string_view::empty);
}

// The projects that a read can be charged to, the best first. For a person who has named none they are guesses, since
// it takes a right to charge one. The last is then none, with which the read counts against gcloud's own quota.
std::vector<std::string> PayersOf(const GoogleIdentity& identity, std::string_view resource) {
  if (!identity.is_user || !identity.quota_project.empty()) return {identity.quota_project};
  std::vector<std::string> payers;
  if (!identity.project.empty()) payers.push_back(identity.project);
  const std::vector<std::string_view> parts = Split(resource, '/');
  if (parts[0] == "projects" && parts[1] != identity.project) payers.emplace_back(parts[1]);
  payers.emplace_back();
  return payers;
}

Failure Explain(const Error& error, const EntriesRequest& request, std::string_view resource, bool shares_quota) {
  Code code = error.code;
  std::string advice;
  if (code == Code::kForbidden && Contains(error.message, "serviceusage")) {
    advice = "; grant roles/serviceusage.serviceUsageConsumer on the quota project";
  } else if (code == Code::kForbidden) {
    advice = Contains(resource, "/views/") ? "; grant roles/logging.viewAccessor" : "; grant roles/logging.viewer";
  } else if (code == Code::kRateLimited) {
    advice = fmt::format("; {}", shares_quota ? kSharedQuotaAdvice : kQuotaAdvice);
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
      credentials_("https://www.googleapis.com/auth/logging.read", resource_.empty()),
      quota_(kCallsPerMinute) {}

Result<Json> CloudLoggingClient::List(const EntriesRequest& request) const {
  Result<GoogleIdentity> identity = credentials_.Get(request.stop);
  RETURN_IF_ERROR(identity);
  if (resource_.empty() && identity->project.empty()) {
    return Fail(Code::kUnavailable,
                "the Google credentials name no project; use --log-store cloud-logging:projects/PROJECT, set "
                "GOOGLE_CLOUD_PROJECT, or run `gcloud config set project PROJECT`");
  }
  const std::string resource = resource_.empty() ? "projects/" + identity->project : resource_;
  const std::vector<std::string> payers = PayersOf(*identity, resource);
  bool has_new_token = false;
  for (std::size_t payer = std::min(first_payer_.load(), payers.size() - 1);;) {
    const std::optional<Duration> wait = quota_.Book(SystemNow(), request.can_wait ? kLongWait : kShortWait);
    if (!wait) return Explain({Code::kRateLimited, "the read quota is used up"}, request, resource, false);
    if (!SleepFor(*wait, request.stop)) return Fail(Code::kCancelled, "cancelled");
    Result<Json> reply = Send(request, identity->token, resource, payers[payer]);
    if (reply) {
      first_payer_ = payer;
      return reply;
    }
    const Code code = reply.error().code;
    // A project that is gone is a 400. One that may not be charged, or has this API turned off, is a 403.
    const bool may_be_the_payer = code == Code::kForbidden || (code == Code::kInvalid && request.page_token.empty());
    if (code == Code::kUnauthenticated && !std::exchange(has_new_token, true)) {
      identity = credentials_.Get(request.stop, identity->token);
      RETURN_IF_ERROR(identity);
    } else if (may_be_the_payer && payer + 1 < payers.size()) {
      ++payer;
    } else {
      return Explain(reply.error(), request, resource, identity->is_user && payers[payer].empty());
    }
  }
}

Result<Json> CloudLoggingClient::Send(const EntriesRequest& request, const std::string& token,
                                      const std::string& resource, const std::string& payer) const {
  JsonWriter body;
  body.BeginObject().Key("resourceNames").BeginArray().Value(resource).EndArray();
  body.Field("filter", request.filter).Field("pageSize", request.page_size);
  body.Field("orderBy", request.newest_first ? "timestamp desc" : "timestamp asc");
  if (!request.page_token.empty()) body.Field("pageToken", request.page_token);
  HttpRequest post{.method = "POST",
                   .url = url_,
                   .headers = {{"Content-Type", "application/json"}, {"Authorization", "Bearer " + token}},
                   .body = body.EndObject().Take(),
                   .stop = request.stop};
  if (!payer.empty()) post.headers.emplace_back("X-Goog-User-Project", payer);
  return ExchangeForJson(http_, post);
}

}  // namespace runlens
