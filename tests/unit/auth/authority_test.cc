#include <gtest/gtest.h>
#include <openssl/x509.h>

#include <mutex>

#include "auth/brief_cache.h"
#include "auth/front_proxy.h"
#include "auth/kubernetes_authority.h"
#include "base/text/strings.h"
#include "clients/kubernetes/client.h"

// What a real API server answers is tested in tests/live/test_auth.py. These are the odd answers, and the clock.
namespace runlens {
namespace {

class ScriptedReviews final : public KubernetesClient {
 public:
  Result<HttpResponse> Get(const ApiRequest& /*request*/) const override { return Fail(Code::kForbidden, "no"); }
  Result<HttpResponse> Review(const ReviewRequest& request) const override {
    const std::scoped_lock lock(mutex);
    specs.push_back(request.spec);
    RETURN_IF_ERROR(reply);
    return HttpResponse{.status = 201, .body = StreamOf(*reply)};
  }
  std::string Describe() const override { return "a script"; }
  std::string DefaultNamespace() const override { return "default"; }

  Result<std::string> reply;
  mutable std::mutex mutex;
  mutable std::vector<std::string> specs;
};

// As DER.
std::string SelfSignedCertificate(const std::string& name) {
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const Certificate certificate(X509_new(), X509_free);
  X509_NAME* subject = X509_get_subject_name(certificate.get());
  const std::vector<unsigned char> bytes(name.begin(), name.end());
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_UTF8, bytes.data(), static_cast<int>(bytes.size()), -1, 0);
  X509_set_issuer_name(certificate.get(), subject);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  return ToDer(certificate.get());
}

template <typename T>
std::string_view Outcome(const Result<T>& result) {
  return result ? "ok" : CodeName(result.error().code);
}

class AuthorityTest : public ::testing::Test {
 protected:
  Result<void> MayListPods(const Caller& caller = {.name = "ada"}) {
    return authority_->Authorize(caller, {.verb = "list", .resource = "pods"}, {});
  }

  Time now_ = FromUnixSeconds(1000000);
  std::shared_ptr<ScriptedReviews> api_ = std::make_shared<ScriptedReviews>();
  std::unique_ptr<Authority> authority_ = MakeKubernetesAuthority(api_, [this] { return now_; });
};

TEST_F(AuthorityTest, OnlyAClearYesPermits) {
  const struct {
    Result<std::string> reply;
    const char* token;
    const char* right;
  } cases[] = {
      {R"({"status": {"allowed": true, "authenticated": true, "user": {"username": "ada"}}})", "ok", "ok"},
      {R"({"status": {"allowed": true, "denied": true, "authenticated": true}})", "unauthenticated", "forbidden"},
      {R"({"status": {"allowed": "true", "user": {"username": "ada"}}})", "unauthenticated", "forbidden"},
      {R"({"status": {"authenticated": true, "user": {"username": "system:anonymous"}}})", "unauthenticated",
       "forbidden"},
      {"{}", "unauthenticated", "forbidden"},
      {R"({"status": {"allowed": true)", "unavailable", "unavailable"},
      {Fail(Code::kForbidden, "the server's own account may not ask"), "unavailable", "unavailable"},
  };
  for (const auto& c : cases) {
    now_ += 10s;
    api_->reply = c.reply;
    SCOPED_TRACE(c.reply.value_or("an error"));
    EXPECT_EQ(Outcome(authority_->Authenticate({{"Authorization", "Bearer t"}}, {}, {})), c.token);
    EXPECT_EQ(Outcome(MayListPods()), c.right);
  }
}

TEST_F(AuthorityTest, AYesLastsTenSecondsAndForOneIdentityOnly) {
  api_->reply = R"({"status": {"allowed": true}})";
  EXPECT_TRUE(MayListPods());
  api_->reply = Fail(Code::kUnavailable, "down");
  now_ += 9s;
  EXPECT_TRUE(MayListPods());
  EXPECT_FALSE(MayListPods({.name = "ada", .groups = {"g"}, .extra = {{"scopes", "a"}, {"scopes", "b"}}}));
  EXPECT_EQ(Json::Parse(api_->specs.back()).value()["extra"].Dump(), R"({"scopes":["a","b"]})");
  now_ += 1s;
  EXPECT_FALSE(MayListPods());
  now_ -= 1h;
  EXPECT_FALSE(MayListPods());
}

TEST_F(AuthorityTest, InALongSurveyOnlyANoLastsLonger) {
  std::vector<Right> rights(300);
  for (std::size_t i = 0; i < rights.size(); ++i) rights[i] = RightToListPods(std::to_string(i));
  const auto survey = [&] { return authority_->AuthorizeEach({.name = "ada"}, rights, {}); };
  api_->reply = R"({"status": {"allowed": false}})";
  EXPECT_EQ(survey().value(), std::vector<bool>(300, false));
  api_->reply = R"({"status": {"allowed": true}})";
  now_ += 29s;
  EXPECT_EQ(survey().value(), std::vector<bool>(300, false));
  EXPECT_EQ(api_->specs.size(), 300);
  EXPECT_TRUE(authority_->Authorize({.name = "ada"}, rights[0], {}));
  now_ += 1s;
  EXPECT_EQ(survey().value(), std::vector<bool>(300, true));
  api_->reply = Fail(Code::kUnavailable, "down");
  now_ += 10s;
  EXPECT_EQ(Outcome(survey()), "unavailable");
}

TEST_F(AuthorityTest, ACertificateThatCannotBeCheckedUnlocksNothing) {
  EXPECT_EQ(Outcome(authority_->Authenticate({{"X-Remote-User", "admin"}}, {"a certificate"}, {})), "unavailable");
}

TEST(BriefCache, ForgetsTheOldestWhenFull) {
  BriefCache<int> cache(SystemNow, 1h, 2);
  int fetches = 0;
  for (const char* key : {"a", "b", "a", "c", "b"}) cache.Get(key, [&] { return ++fetches; });
  EXPECT_EQ(cache.Get("a", [&] { return ++fetches; }), 4);
}

TEST(FrontProxy, ReadsTheHeadersThatTheClusterNames) {
  const Json data = Json::Parse(R"({"requestheader-username-headers": "[\"X-Absent\", \"X-Who\"]",
      "requestheader-uid-headers": "[\"X-Id\"]", "requestheader-group-headers": "[\"X-Team\"]",
      "requestheader-extra-headers-prefix": "[\"X-More-\"]", "requestheader-allowed-names": "null"})")
                        .value();
  const FrontProxy proxy = FrontProxy::Parse(data).value();
  const Fields headers = {{"x-who", "ada"}, {"X-Id", "7"},           {"X-Team", "a,b"},
                          {"X-Team", "c"},  {"X-Remote-Group", "d"}, {"X-More-Acme.test%2FScope", "Read"}};
  const Caller caller = proxy.ReadCaller(headers).value_or(Caller{});
  EXPECT_EQ(caller.name + caller.uid, "ada7");
  EXPECT_EQ(caller.groups, (std::vector<std::string>{"a,b", "c"}));
  EXPECT_EQ(caller.extra, (Fields{{"acme.test/scope", "Read"}}));
  EXPECT_FALSE(proxy.ReadCaller({{"X-Who", "ada"}, {"X-Who", "admin"}}));
  EXPECT_FALSE(proxy.ReadCaller({{"X-Remote-User", "ada"}}));
}

TEST(FrontProxy, WithoutAllowedNamesAnAuthorityOfUsersUnlocksNothing) {
  const std::vector<std::string> chain = {SelfSignedCertificate("proxy")};
  const Json pem("-----BEGIN CERTIFICATE-----\n" + EncodeBase64(chain[0]) + "\n-----END CERTIFICATE-----\n");
  const std::pair<std::string, Json> for_proxy = {"requestheader-client-ca-file", pem};
  const std::pair<std::string, Json> for_users = {"client-ca-file", pem};
  const std::pair<std::string, Json> named = {"requestheader-allowed-names", Json(std::string(R"(["proxy"])"))};
  const auto trusts = [&](Json::Object data) { return FrontProxy::Parse(Json(std::move(data)))->Presented(chain); };
  EXPECT_TRUE(trusts({for_proxy}));
  EXPECT_TRUE(trusts({for_proxy, for_users, named}));
  EXPECT_FALSE(trusts({for_proxy, for_users}));
  EXPECT_FALSE(trusts({for_users, named}));
}

TEST(FrontProxy, BrokenSettingsAreNoEmptyList) {
  for (const char* data : {R"({"requestheader-allowed-names": "proxy"})", R"({"requestheader-allowed-names": "[1]"})",
                           R"({"requestheader-allowed-names": "\"proxy\""})", R"({"client-ca-file": "text"})"}) {
    EXPECT_FALSE(FrontProxy::Parse(Json::Parse(data).value())) << data;
  }
}

}  // namespace
}  // namespace runlens
