#include "auth/kubernetes_authority.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "auth/brief_cache.h"
#include "auth/digest.h"
#include "auth/front_proxy.h"
#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/notice.h"
#include "base/parallel.h"
#include "clients/kubernetes/client.h"

namespace runlens {
namespace {

constexpr Duration kLifetime = 10s;
constexpr Duration kPatience = 5s;
constexpr std::size_t kCachedTokens = 4096;
constexpr std::size_t kCachedDecisions = 131'072;  // A few hundred callers, each in a few hundred namespaces.
constexpr std::size_t kParallelReviews = 8;
// In a long survey a "no" lasts this long for each right, so that one caller costs about ten reviews a second.
constexpr Duration kDenialLifetimeEach = 100ms;
constexpr Duration kLongestDenial = 5min;
constexpr std::size_t kMostReplyBytes = std::size_t{1} << 20U;
constexpr std::string_view kProxySettingsPath =
    "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";

Result<Json> ReadJson(const Result<HttpResponse>& response) {
  RETURN_IF_ERROR(response);
  return ReadAll(*response->body, kMostReplyBytes).and_then(Json::Parse);
}

std::string TokenReviewSpec(std::string_view token) {
  return JsonWriter().BeginObject().Field("token", token).EndObject().Take();
}

std::optional<Caller> CallerOfReview(const Json& status) {
  const Json& user = status["user"];
  if (!status["authenticated"].boolean()) return std::nullopt;
  Caller caller{.name = user["username"].string(), .uid = user["uid"].string()};
  for (const Json& group : user["groups"].items()) caller.groups.push_back(group.string());
  for (const auto& [key, values] : user["extra"].members()) {
    for (const Json& value : values.items()) caller.extra.emplace_back(key, value.string());
  }
  return caller;
}

std::string AccessReviewSpec(const Caller& caller, const Right& right) {
  std::map<std::string_view, std::vector<std::string_view>> extra;
  for (const auto& [key, value] : caller.extra) extra[key].push_back(value);

  JsonWriter json;
  json.BeginObject().Field("user", caller.name).Field("uid", caller.uid).ArrayField("groups", caller.groups);
  json.Key("extra").BeginObject();
  for (const auto& [key, values] : extra) json.ArrayField(key, values);
  json.EndObject();
  if (right.path.empty()) {
    json.Key("resourceAttributes").BeginObject().Field("group", right.group).Field("version", right.version);
    json.Field("resource", right.resource).Field("subresource", right.subresource);
    json.Field("namespace", right.ns).Field("name", right.name);
  } else {
    json.Key("nonResourceAttributes").BeginObject().Field("path", right.path);
  }
  return json.Field("verb", right.verb).EndObject().EndObject().Take();
}

bool InGroup(const Caller& caller, std::string_view group) {
  return std::ranges::find(caller.groups, group) != caller.groups.end();
}

Result<Caller> Admit(std::optional<Caller> caller, std::string_view otherwise) {
  if (!caller || caller->name.empty() || caller->name == "system:anonymous" ||
      InGroup(*caller, "system:unauthenticated")) {
    return Fail(Code::kUnauthenticated, "{}", otherwise);
  }
  // The aggregator asks for discovery with no group, and that right is granted to this one.
  if (!InGroup(*caller, "system:authenticated")) caller->groups.emplace_back("system:authenticated");
  return *std::move(caller);
}

class KubernetesAuthority final : public Authority {
 public:
  KubernetesAuthority(std::shared_ptr<const KubernetesClient> client, const Clock& clock)
      : client_(std::move(client)),
        clock_(clock),
        proxy_(clock, kLifetime, 1),
        tokens_(clock, kLifetime, kCachedTokens),
        decisions_(clock, kLifetime, kCachedDecisions) {}

  Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& certificates,
                              const std::stop_token& stop) override {
    const std::string_view token = BearerToken(headers);
    if (!certificates.empty()) {
      const Result<FrontProxy> proxy = proxy_.Get("", [&] { return FetchProxy(stop); });
      if (proxy && proxy->Presented(certificates)) {
        return Admit(proxy->ReadCaller(headers), "the front proxy did not name one authenticated user");
      }
      if (!proxy) {
        Failure doubt = Doubt("read ConfigMap kube-system/extension-apiserver-authentication", proxy.error());
        if (token.empty()) return doubt;
      }
    }
    if (token.empty())
      return Fail(Code::kUnauthenticated, "send a Kubernetes token as \"Authorization: Bearer TOKEN\"");
    Result<std::optional<Caller>> caller = tokens_.Get(
        Digest(token), [&] { return Review(ReviewKind::kToken, TokenReviewSpec(token), stop).map(CallerOfReview); });
    if (!caller) return Doubt("create a TokenReview", caller.error());
    return Admit(*std::move(caller), "Kubernetes does not accept this token: it is wrong or has expired");
  }

  Result<void> Authorize(const Caller& caller, const Right& right, const std::stop_token& stop) override {
    const Result<bool> allowed = Decide(AccessReviewSpec(caller, right), stop);
    if (!allowed) return Doubt("create a SubjectAccessReview", allowed.error());
    if (!*allowed) return Forbid(caller, right);
    return {};
  }

  Result<std::vector<bool>> AuthorizeEach(const Caller& caller, std::span<const Right> rights,
                                          const std::stop_token& stop) override {
    const Duration denial_lifetime = std::clamp(kDenialLifetimeEach * std::ssize(rights), kLifetime, kLongestDenial);
    std::vector<bool> allowed(rights.size());
    std::vector<std::pair<std::size_t, std::string>> unknown;
    for (std::size_t i = 0; i < rights.size(); ++i) {
      std::string spec = AccessReviewSpec(caller, rights[i]);
      const std::string key = Digest(spec);
      if (decisions_.Peek(key, denial_lifetime) == false) continue;
      allowed[i] = decisions_.Peek(key, kLifetime).value_or(false);
      if (!allowed[i]) unknown.emplace_back(i, std::move(spec));
    }
    std::mutex mutex;
    std::optional<Error> failure;
    std::atomic<bool> has_failed = false;
    ForEachInParallel(unknown.size(), kParallelReviews, [&](std::size_t i) {
      if (has_failed) return;
      const Result<bool> decision = Decide(unknown[i].second, stop);
      const std::scoped_lock lock(mutex);
      allowed[unknown[i].first] = decision.value_or(false);
      if (!decision && !has_failed.exchange(true)) failure = decision.error();
    });
    if (failure) return Doubt("create a SubjectAccessReview", *failure);
    return allowed;
  }

 private:
  Result<bool> Decide(const std::string& spec, const std::stop_token& stop) {
    return decisions_.Get(Digest(spec), [&] {
      return Review(ReviewKind::kSubjectAccess, spec, stop).map([](const Json& status) {
        return status["allowed"].boolean() && !status["denied"].boolean();
      });
    });
  }

  Result<FrontProxy> FetchProxy(const std::stop_token& stop) const {
    const Result<Json> map =
        ReadJson(client_->Get({.path = std::string(kProxySettingsPath), .idle_timeout = kPatience, .stop = stop}));
    RETURN_IF_ERROR(map);
    return FrontProxy::Parse((*map)["data"]);
  }

  // The review's status.
  Result<Json> Review(ReviewKind kind, std::string spec, const std::stop_token& stop) const {
    const Result<Json> review =
        ReadJson(client_->Review({.kind = kind, .spec = std::move(spec), .timeout = kPatience, .stop = stop}));
    RETURN_IF_ERROR(review);
    return (*review)["status"];
  }

  // The cause is for the operator: the caller may be a stranger.
  Failure Doubt(std::string_view action, const Error& cause) {
    const Time now = clock_();
    if (Time last = last_warning_; cause.code != Code::kCancelled && std::chrono::abs(now - last) >= kLifetime &&
                                   last_warning_.compare_exchange_strong(last, now)) {
      Warn(fmt::format("cannot check a caller: {}: {}", action, cause.message));
    }
    return Fail(Code::kUnavailable, "cannot check your access with Kubernetes; the server's log says why");
  }

  std::shared_ptr<const KubernetesClient> client_;
  Clock clock_;
  BriefCache<FrontProxy> proxy_;
  BriefCache<std::optional<Caller>> tokens_;
  BriefCache<bool> decisions_;
  std::atomic<Time> last_warning_;
};

}  // namespace

std::unique_ptr<Authority> MakeKubernetesAuthority(std::shared_ptr<const KubernetesClient> client, const Clock& clock) {
  return std::make_unique<KubernetesAuthority>(std::move(client), clock);
}

}  // namespace runlens
