#include "clients/kubernetes/client.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/text/strings.h"
#include "clients/kubernetes/api_errors.h"
#include "clients/kubernetes/authenticator.h"
#include "clients/kubernetes/cache_file.h"
#include "clients/kubernetes/find_access.h"
#include "net/server_clock.h"

namespace runlens {
namespace {

constexpr int kMostRetries = 10;
constexpr Duration kMostWaitForRetries = 10s;
constexpr Duration kMostWaitForStorage = 10s;
constexpr std::size_t kMostHealthBytes = std::size_t{64} << 10U;

std::optional<Duration> RetryAfter(const HttpResponse& response) {
  if (response.status != 429 && response.status < 500) return std::nullopt;
  const std::optional<std::int64_t> seconds = ParseInteger(FindHeader(response.headers, "Retry-After"));
  if (!seconds) return std::nullopt;
  return std::max<Duration>(SecondsToDuration(*seconds), 100ms);
}

class ApiClient : public KubernetesClient {
 public:
  ApiClient(ClusterAccess access, Duration request_timeout)
      : access_(std::move(access)), request_timeout_(request_timeout), authenticator_(access_.user, access_.http) {}

  Result<HttpResponse> Get(const ApiRequest& request) const override {
    Duration patience = request_timeout_ > 0s ? std::min(request_timeout_, kMostWaitForRetries) : kMostWaitForRetries;
    for (int retries = 0;; ++retries) {
      Result<HttpResponse> response = SendAuthenticated(Prepare(request));
      if (!response || response->status / 100 == 2) return response;
      if (response->status == 304 && !request.etag.empty()) return response;
      const Error refusal = ErrorOfResponse(access_.server, *response);
      const std::optional<Duration> wait = RetryAfter(*response);
      if (!wait || *wait > patience || retries == kMostRetries) return Failure(refusal);
      patience -= *wait;
      if (!SleepFor(*wait, request.stop)) return Fail(Code::kCancelled, "cancelled");
    }
  }

  void ShareConnection(bool shares) override { shares_connection_ = shares; }

  void AskAhead(const std::vector<ApiRequest>& requests) const override {
    if (requests.empty() || !shares_connection_) return;
    const Result<LoginPtr> login = authenticator_.Get(requests.front().stop);
    if (!login) return;  // Each Get will say why.
    std::vector<HttpRequest> prepared;
    prepared.reserve(requests.size());
    for (const ApiRequest& request : requests)
      prepared.push_back(WithCredential(Prepare(request), (*login)->credential));
    (*login)->http.SendAhead(prepared);
  }

  Result<HttpResponse> Review(const ReviewRequest& review) const override {
    constexpr const char* kPaths[] = {
        "/apis/authentication.k8s.io/v1/tokenreviews",
        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
        "/apis/authentication.k8s.io/v1/selfsubjectreviews",
        "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
    };
    HttpRequest http = Prepare({.path = kPaths[static_cast<std::size_t>(review.kind)], .stop = review.stop});
    http.method = "POST";
    http.headers.emplace_back("Content-Type", "application/json");
    http.body = fmt::format(R"({{"spec":{}}})", review.spec);
    http.timeout = review.timeout;
    Result<HttpResponse> response = SendAuthenticated(http);
    if (!response || response->status / 100 == 2) return response;
    return Failure(ErrorOfResponse(access_.server, *response));
  }

  StorageHealth CheckStorage(const std::stop_token& stop) const override {
    const Result<HttpResponse> ready = SendAuthenticated(Prepare(ReadinessRequest(stop)));
    if (!ready) return StorageHealth::kUnknown;
    // A server that is not ready lists its checks, with a minus before each that fails.
    if (Contains(ReadAtLeast(*ready->body, kMostHealthBytes).value_or(""), "[-]etcd")) return StorageHealth::kDown;
    return ready->status == 403 ? CheckStorageByReading(stop) : StorageHealth::kUp;
  }

  std::optional<Duration> ClockOffset() const override { return clock_.offset(); }
  std::string Describe() const override { return access_.description; }
  std::string Address() const override { return access_.server; }
  std::string CacheFile() const override { return CacheFileOf(access_); }
  std::string DefaultNamespace() const override { return access_.ns; }

 private:
  // A list with no resource version needs etcd, and one that selects a name reads a single key.
  StorageHealth CheckStorageByReading(const std::stop_token& stop) const {
    const Result<HttpResponse> listed =
        SendAuthenticated(Prepare({.path = fmt::format("/api/v1/namespaces/{}/pods", EscapeUrl(access_.ns)),
                                   .query = {{"fieldSelector", "metadata.name=runlens"}},
                                   .idle_timeout = kMostWaitForStorage,
                                   .stop = stop}));
    if (stop.stop_requested()) return StorageHealth::kUnknown;
    return !listed || listed->status >= 500 ? StorageHealth::kDown : StorageHealth::kUp;
  }

  Result<HttpResponse> SendAuthenticated(const HttpRequest& request) const {
    LoginPtr rejected;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const Result<LoginPtr> login = authenticator_.Get(request.stop, rejected);
      RETURN_IF_ERROR(login);
      if (rejected && rejected->credential == (*login)->credential) break;
      Result<HttpResponse> response = (*login)->http.Send(WithCredential(request, (*login)->credential));
      if (response) clock_.Observe(response->headers, response->sent_at, response->received_at);
      // A proxy in front of the server can refuse a certificate in the handshake.
      if (response ? response->status != 401 : response.error().code != Code::kUnauthenticated) {
        if (response || response.error().code == Code::kCancelled) return response;
        return Failure(Unreachable(access_.server, response.error()));
      }
      rejected = *login;
    }
    return Failure(ExplainRejection(access_.user, rejected->credential, SystemNow()));
  }

  HttpRequest Prepare(const ApiRequest& request) const {
    HttpRequest http{.url = access_.server + request.path,
                     .headers = access_.impersonation,
                     .accept_gzip = access_.compress && !request.open_ended,
                     .timeout = request.open_ended ? Duration::zero() : request_timeout_,
                     .idle_timeout = request.idle_timeout,
                     .stop = request.stop,
                     .may_share_connection = shares_connection_ && !request.is_long && !request.open_ended};
    if (!request.query.empty()) http.url += "?" + EncodeQuery(request.query);
    http.headers.emplace_back("Accept", request.accept);
    if (!request.etag.empty()) http.headers.emplace_back("If-None-Match", request.etag);
    return http;
  }

  HttpRequest WithCredential(HttpRequest http, const Credential& credential) const {
    if (!credential.token.empty()) {
      http.headers.emplace_back("Authorization", "Bearer " + credential.token);
    } else if (!access_.user.basic_auth.empty()) {
      http.headers.emplace_back("Authorization", "Basic " + EncodeBase64(access_.user.basic_auth));
    }
    return http;
  }

  ClusterAccess access_;
  Duration request_timeout_;
  mutable Authenticator authenticator_;
  mutable ServerClock clock_;
  std::atomic<bool> shares_connection_ = false;
};

}  // namespace

ApiRequest ReadinessRequest(const std::stop_token& stop) {
  return {.path = "/readyz", .idle_timeout = kMostWaitForStorage, .stop = stop};
}

Result<std::shared_ptr<KubernetesClient>> KubernetesClient::Create(const KubernetesOptions& options) {
  Result<std::optional<ClusterAccess>> access = FindAccess(options);
  RETURN_IF_ERROR(access);
  if (!access->has_value()) return nullptr;
  return std::make_shared<ApiClient>(**std::move(access), options.request_timeout);
}

}  // namespace runlens
