#include "auth/fleet_authority.h"

#include <algorithm>
#include <set>
#include <utility>

#include "auth/brief_cache.h"
#include "auth/kubernetes_authority.h"
#include "base/io/files.h"
#include "base/json/json.h"
#include "base/text/strings.h"
#include "clients/kubernetes/client.h"

namespace runlens {
namespace {

constexpr Duration kLifetimeOfKeys = 10s;
constexpr Duration kPatienceForKeys = 5s;

using KeyIds = std::set<std::string>;

// Those with which the cluster signs its service accounts' tokens. None if it does not show them.
Result<KeyIds> FetchSigningKeys(const KubernetesClient& client, const std::stop_token& stop) {
  const Result<HttpResponse> response =
      client.Get({.path = "/openid/v1/jwks", .accept = "*/*", .idle_timeout = kPatienceForKeys, .stop = stop});
  if (!response && (response.error().code == Code::kForbidden || response.error().code == Code::kNotFound)) return {};
  RETURN_IF_ERROR(response);
  const Result<Json> document = ReadAll(*response->body, kSmallFileBytes).and_then(Json::Parse);
  RETURN_IF_ERROR(document);
  KeyIds ids;
  for (const Json& key : (*document)["keys"].items()) ids.insert(key["kid"].string());
  return ids;
}

class AuthorityOfCluster final : public Authority {
 public:
  AuthorityOfCluster(GuardedCluster cluster, std::string first)
      : cluster_(std::move(cluster)),
        first_(std::move(first)),
        own_(cluster_.client == nullptr ? nullptr : MakeKubernetesAuthority(cluster_.client)) {}

  const std::string& name() const { return cluster_.name; }
  bool IsCalled(const std::string& other) const {
    return other == name() || std::ranges::count(cluster_.other_names, other) > 0;
  }
  bool IsInTouch() const { return own_ != nullptr && cluster_.is_in_touch(); }

  Result<KeyIds> SigningKeys(const std::stop_token& stop) {
    return keys_.Get("", [&] { return FetchSigningKeys(*cluster_.client, stop); });
  }

  // None unless it is in touch and shows them.
  KeyIds KnownKeys(const std::stop_token& stop) {
    return IsInTouch() ? SigningKeys(stop).value_or(KeyIds()) : KeyIds();
  }

  Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& certificates,
                              const std::stop_token& stop) override {
    if (own_ == nullptr) return OutOfTouch();
    Result<Caller> caller = own_->Authenticate(headers, certificates, stop);
    if (caller) caller->cluster = name();
    return caller;
  }

  Result<void> Authorize(const Caller& caller, const Right& right, const std::stop_token& stop) override {
    if (!IsInTouch()) return OutOfTouch();
    return AuthorizeAnyway(caller, right, stop);
  }

  Result<void> AuthorizeAnyway(const Caller& caller, const Right& right, const std::stop_token& stop) {
    return own_->Authorize(CallerIn(name(), first_, caller), right, stop);
  }

  Result<std::vector<bool>> AuthorizeEach(const Caller& caller, std::span<const Right> rights,
                                          const std::stop_token& stop) override {
    if (!IsInTouch()) return OutOfTouch();
    return own_->AuthorizeEach(CallerIn(name(), first_, caller), rights, stop);
  }

 private:
  static Failure OutOfTouch() {
    return Fail(Code::kUnavailable, "the server is not in touch with it, and so cannot check your access there");
  }

  GuardedCluster cluster_;
  std::string first_;
  std::unique_ptr<Authority> own_;
  BriefCache<KeyIds> keys_{SystemNow, kLifetimeOfKeys, 1};
};

class FrontAuthority final : public Authority {
 public:
  explicit FrontAuthority(std::vector<std::shared_ptr<AuthorityOfCluster>> clusters) : clusters_(std::move(clusters)) {}

  Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& certificates,
                              const std::stop_token& stop) override {
    const Result<AuthorityOfCluster*> cluster = ClusterMeantBy(headers, stop);
    RETURN_IF_ERROR(cluster);
    return (*cluster)->Authenticate(headers, certificates, stop);
  }

  Result<void> Authorize(const Caller& caller, const Right& right, const std::stop_token& stop) override {
    return clusters_.front()->AuthorizeAnyway(caller, right, stop);
  }

 private:
  // A cluster that is shown a token can use it, so none is ever tried in turn.
  Result<AuthorityOfCluster*> ClusterMeantBy(const Fields& headers, const std::stop_token& stop) {
    AuthorityOfCluster* first = clusters_.front().get();
    const std::string key = SigningKeyOf(BearerToken(headers));
    for (const std::shared_ptr<AuthorityOfCluster>& cluster : clusters_) {
      if (!key.empty() && cluster->KnownKeys(stop).contains(key)) return cluster.get();
    }
    const std::string named = UnescapeUrl(FindHeader(headers, kTokenClusterHeader)).value_or("");
    for (const std::shared_ptr<AuthorityOfCluster>& cluster : clusters_) {
      if (cluster->IsCalled(named)) return cluster.get();
    }
    if (!named.empty() && clusters_.size() > 1)
      return Fail(Code::kUnauthenticated, "this token is for \"{}\", and this server has no cluster of that name",
                  named);
    if (BearerToken(headers).empty() || (key.empty() && clusters_.size() == 1)) return first;
    if (key.empty())
      return Fail(Code::kUnauthenticated,
                  "this server reads several clusters, and shows a token only to the one that issued it: give that "
                  "cluster's context name in the sign-in form, or in the header {}",
                  kTokenClusterHeader);
    const Result<KeyIds> of_first = first->SigningKeys(stop);
    if (!of_first)
      return Fail(Code::kUnavailable, "cannot tell which cluster this token is of, since one is out of reach");
    if (of_first->contains(key)) return first;
    if (!of_first->empty())
      return Fail(Code::kUnauthenticated, "no cluster that this server is in touch with has signed this token");
    const auto is_ruled_out = [&](const auto& cluster) { return !cluster->KnownKeys(stop).empty(); };
    if (std::all_of(clusters_.begin() + 1, clusters_.end(), is_ruled_out)) return first;
    return Fail(Code::kUnauthenticated,
                "cannot tell which cluster signed this token: let the server get /openid/v1/jwks in each, or name the "
                "cluster in {}",
                kTokenClusterHeader);
  }

  std::vector<std::shared_ptr<AuthorityOfCluster>> clusters_;
};

}  // namespace

Caller CallerIn(std::string_view cluster, std::string_view first, const Caller& caller) {
  if (caller.cluster == cluster) return caller;
  const bool is_person_of_first = caller.cluster == first && !caller.name.starts_with("system:");
  const auto elsewhere = [&](const std::string& name) {
    const bool is_shared = is_person_of_first && !name.starts_with("system:");
    return is_shared ? name : fmt::format("runlens:{}:{}", caller.cluster, name);
  };
  Caller guest{.name = elsewhere(caller.name), .cluster = caller.cluster};
  for (const std::string& group : caller.groups) guest.groups.push_back(elsewhere(group));
  // Scopes only narrow what a token may do. Other extras can be credentials of the cluster that gave them.
  for (const auto& extra : caller.extra) {
    if (extra.first.starts_with("scopes.")) guest.extra.push_back(extra);
  }
  return guest;
}

std::string SigningKeyOf(std::string_view token) {
  const std::vector<std::string_view> parts = Split(token, '.');
  if (parts.size() != 3) return "";
  const auto decode = [](std::string_view part) {
    return Json::Parse(DecodeBase64(part).value_or("")).value_or(Json());
  };
  return decode(parts[1])["sub"].string().starts_with("system:serviceaccount:") ? decode(parts[0])["kid"].string() : "";
}

FleetAuthorities MakeFleetAuthorities(std::vector<GuardedCluster> clusters) {
  const std::string first = clusters.front().name;
  FleetAuthorities authorities;
  std::vector<std::shared_ptr<AuthorityOfCluster>> in_order;
  for (GuardedCluster& cluster : clusters) {
    in_order.push_back(std::make_shared<AuthorityOfCluster>(std::move(cluster), first));
    authorities.by_cluster[in_order.back()->name()] = in_order.back();
  }
  authorities.front = std::make_shared<FrontAuthority>(std::move(in_order));
  return authorities;
}

}  // namespace runlens
