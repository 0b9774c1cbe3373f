#include "clients/google/token_flows.h"

#include <algorithm>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "clients/google/exchange.h"
#include "clients/google/jwt.h"
#include "clients/google/subject_token.h"

namespace runlens {
namespace {

constexpr std::string_view kTokenUrl = "https://oauth2.googleapis.com/token";
constexpr std::string_view kExchangeUrl = "https://sts.googleapis.com/v1/token";
// What it takes to act as a service account.
constexpr std::string_view kPlatformScope = "https://www.googleapis.com/auth/cloud-platform";
constexpr Duration kTimeout = 30s;

std::string StringOr(const Json& value, std::string_view otherwise) {
  return value.string().empty() ? std::string(otherwise) : value.string();
}

Result<Json> Post(const std::string& url, Fields headers, std::string body, const std::stop_token& stop,
                  ServerClock* clock = nullptr) {
  const HttpRequest post{.method = "POST",
                         .url = url,
                         .headers = std::move(headers),
                         .body = std::move(body),
                         .timeout = kTimeout,
                         .stop = stop};
  Result<Json> reply = ExchangeForJson(HttpClient(), post, clock);
  if (reply) return reply;
  // OAuth refuses a revoked or wrong credential with a 400.
  const Code code = reply.error().code == Code::kInvalid ? Code::kUnauthenticated : reply.error().code;
  return Fail(code, "get a token from {}: {}", url, reply.error().message);
}

Result<GoogleIdentity> PostForm(const std::string& url, const Fields& form, const std::stop_token& stop,
                                Fields headers = {}, ServerClock* clock = nullptr) {
  headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  return Post(url, std::move(headers), EncodeQuery(form), stop, clock).and_then(IdentityOfTokenReply);
}

Result<GoogleIdentity> Impersonate(const Json& file, const GoogleIdentity& source, const TokenRequest& request) {
  const std::int64_t stated = file["service_account_impersonation"]["token_lifetime_seconds"].integer();
  const std::int64_t lifetime = stated > 0 ? stated : 3600;
  JsonWriter body;
  body.BeginObject().Key("scope").BeginArray().Value(request.scope).EndArray();
  body.Field("lifetime", fmt::format("{}s", lifetime));
  if (!file["delegates"].items().empty()) body.Field("delegates", file["delegates"]);
  const Result<Json> reply = Post(file["service_account_impersonation_url"].string(),
                                  {{"Content-Type", "application/json"}, {"Authorization", "Bearer " + source.token}},
                                  body.EndObject().Take(), request.stop);
  if (!reply && reply.error().code == Code::kForbidden) {
    return Fail(Code::kForbidden, "{}; it takes roles/iam.serviceAccountTokenCreator", reply.error().message);
  }
  RETURN_IF_ERROR(reply);
  if ((*reply)["accessToken"].string().empty()) return Fail(Code::kUnavailable, "the reply has no accessToken");
  // Its `expireTime` is by Google's clock, which ours need not agree with.
  return GoogleIdentity{(*reply)["accessToken"].string(), SystemNow() + SecondsToDuration(lifetime)};
}

Result<GoogleIdentity> PostAssertion(const Json& file, const TokenRequest& request, ServerClock& clock) {
  const std::string url = StringOr(file["token_uri"], kTokenUrl);
  // Google refuses a token from its future, and our clock may be ahead.
  const std::int64_t issued_at = ToUnixSeconds(SystemNow() + clock.offset().value_or(0s)) - 10;
  JsonWriter claims;
  claims.BeginObject().Field("iss", file["client_email"].string()).Field("scope", request.scope).Field("aud", url);
  claims.Field("iat", issued_at).Field("exp", issued_at + 3600).EndObject();
  const Result<std::string> jwt = SignJwt(claims.Take(), file["private_key_id"].string(), file["private_key"].string());
  RETURN_IF_ERROR(jwt);
  return PostForm(url, {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", *jwt}},
                  request.stop, {}, &clock);
}

Result<GoogleIdentity> OfServiceAccount(const Json& file, const TokenRequest& request) {
  ServerClock clock;
  Result<GoogleIdentity> identity = PostAssertion(file, request, clock);
  // The refusal's date tells whether this machine's clock was the reason.
  if (!identity && clock.offset().value_or(0s) != 0s) identity = PostAssertion(file, request, clock);
  return identity;
}

std::string BasicLoginOf(const Json& file) {
  return "Basic " + EncodeBase64(file["client_id"].string() + ":" + file["client_secret"].string());
}

Failure AdviseLogin(const Error& error) {
  if (error.code != Code::kUnauthenticated) return Failure(error);
  return Fail(error.code, "{}; run `gcloud auth application-default login`", error.message);
}

Result<GoogleIdentity> OfUser(const Json& file, const TokenRequest& request) {
  Fields form = {{"grant_type", "refresh_token"}};
  for (const char* name : {"client_id", "client_secret", "refresh_token"}) form.emplace_back(name, file[name].string());
  Result<GoogleIdentity> identity = PostForm(StringOr(file["token_uri"], kTokenUrl), form, request.stop);
  if (!identity) return AdviseLogin(identity.error());
  return identity;
}

// A person who has logged in through a workforce pool. A reply can replace the refresh token.
Result<GoogleIdentity> OfWorkforceUser(const Json& file, const TokenRequest& request) {
  const std::string& saved = file["refresh_token"].string();
  std::string& refresh_token = request.renewed->try_emplace(saved, saved).first->second;
  const Result<Json> reply =
      Post(file["token_url"].string(),
           {{"Content-Type", "application/x-www-form-urlencoded"}, {"Authorization", BasicLoginOf(file)}},
           EncodeQuery({{"grant_type", "refresh_token"}, {"refresh_token", refresh_token}}), request.stop);
  if (!reply) return AdviseLogin(reply.error());
  refresh_token = StringOr((*reply)["refresh_token"], refresh_token);
  return IdentityOfTokenReply(*reply);
}

Result<GoogleIdentity> OfExternalAccount(const Json& file, const TokenRequest& request) {
  const Result<std::string> subject = ReadSubjectToken(file, request.stop);
  RETURN_IF_ERROR(subject);
  const bool impersonates = !file["service_account_impersonation_url"].string().empty();
  Fields form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                 {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                 {"audience", file["audience"].string()},
                 {"scope", impersonates ? std::string(kPlatformScope) : request.scope},
                 {"subject_token", *subject},
                 {"subject_token_type", file["subject_token_type"].string()}};
  Fields headers;
  if (!file["client_id"].string().empty()) {
    headers.emplace_back("Authorization", BasicLoginOf(file));
  } else if (const std::string& project = file["workforce_pool_user_project"].string(); !project.empty()) {
    form.emplace_back("options", JsonWriter().BeginObject().Field("userProject", project).EndObject().Take());
  }
  Result<GoogleIdentity> identity = PostForm(StringOr(file["token_url"], kExchangeUrl), form, request.stop, headers);
  return identity && impersonates ? Impersonate(file, *identity, request) : identity;
}

Result<GoogleIdentity> OfImpersonation(const Json& file, const TokenRequest& request) {
  const auto source =
      FetchToken(file["source_credentials"], {std::string(kPlatformScope), request.stop, request.renewed});
  if (!source) return Wrap(source.error(), "source_credentials");
  return Impersonate(file, *source, request);
}

struct Flow {
  std::string_view type;
  std::string_view required;  // Fields, separated by spaces.
  Result<GoogleIdentity> (*fetch)(const Json& file, const TokenRequest& request);
};

constexpr Flow kFlows[] = {
    {"service_account", "client_email private_key", OfServiceAccount},
    {"authorized_user", "client_id client_secret refresh_token", OfUser},
    {"external_account", "audience subject_token_type credential_source", OfExternalAccount},
    {"external_account_authorized_user", "client_id client_secret refresh_token token_url", OfWorkforceUser},
    {"impersonated_service_account", "source_credentials service_account_impersonation_url", OfImpersonation},
};

}  // namespace

Result<GoogleIdentity> FetchToken(const Json& file, const TokenRequest& request) {
  const std::string& type = file["type"].string();
  const auto* flow = std::ranges::find(kFlows, type, &Flow::type);
  if (flow == std::end(kFlows)) return Fail(Code::kUnauthenticated, "type \"{}\" is not supported", type);
  for (const std::string_view field : Split(flow->required, ' ')) {
    if (file[field].is_null()) return Fail(Code::kUnauthenticated, "{} is missing", field);
  }
  return flow->fetch(file, request);
}

Result<GoogleIdentity> IdentityOfTokenReply(const Json& reply) {
  if (reply["access_token"].string().empty()) return Fail(Code::kUnavailable, "the reply has no access_token");
  return GoogleIdentity{reply["access_token"].string(), SystemNow() + SecondsToDuration(reply["expires_in"].integer())};
}

}  // namespace runlens
