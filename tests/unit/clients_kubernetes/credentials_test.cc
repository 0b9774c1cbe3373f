#include <gtest/gtest.h>

#include <filesystem>

#include "base/parallel.h"
#include "base/text/strings.h"
#include "clients/kubernetes/api_errors.h"
#include "clients/kubernetes/authenticator.h"
#include "clients/kubernetes/exec_plugin.h"
#include "support/scratch.h"

namespace runlens {
namespace {

using namespace std::string_literals;

ExecPlugin Script(const std::string& script) {
  return {.api_version = "client.authentication.k8s.io/v1",
          .command = "sh",
          .arguments = {"-c", script},
          .terminal = ExecPlugin::Terminal::kNever};
}

class AuthenticatorTest : public ::testing::Test {
 protected:
  Authenticator Of(ClusterUser user) {
    return {std::move(user), {}, [this] { return now_; }};
  }
  // Its tokens count its runs.
  Authenticator Counting() {
    const std::string script = fmt::format(
        R"(echo >>{0}; printf '{{"status": {{"token": "run-%d", "expirationTimestamp": "{1}"}}}}' $(wc -l <{0}))",
        folder_.path() + "/runs", FormatRfc3339(now_ + 1h));
    return Of({.plugin = Script(script)});
  }
  static std::string Token(const Result<LoginPtr>& login) {
    return login ? (*login)->credential.token : login.error().message;
  }

  testing::ScratchFolder folder_;
  Time now_ = FromUnixSeconds(1'800'000'000);
};

TEST_F(AuthenticatorTest, RunsAPluginOnceUntilItsAnswerExpires) {
  Authenticator authenticator = Counting();
  ForEachInParallel(8, 8, [&](std::size_t) { EXPECT_EQ(Token(authenticator.Get({})), "run-1"); });
  now_ += 59min;
  EXPECT_EQ(Token(authenticator.Get({})), "run-1");
  now_ += 1min;
  EXPECT_EQ(Token(authenticator.Get({})), "run-2");
}

TEST_F(AuthenticatorTest, RenewsOnceForManyRejections) {
  Authenticator authenticator = Counting();
  const LoginPtr rejected = authenticator.Get({}).value();
  ForEachInParallel(8, 8, [&](std::size_t) { EXPECT_EQ(Token(authenticator.Get({}, rejected)), "run-2"); });
}

TEST_F(AuthenticatorTest, FollowsATokenFileAndOutlastsItsAbsence) {
  const std::string file = folder_.Write("token", "\xef\xbb\xbfone\r\n");
  Authenticator authenticator = Of({.token = {.value = "", .file = file}});
  EXPECT_EQ(Token(authenticator.Get({})), "one");
  folder_.Write("token", "two");
  now_ += 1min;
  EXPECT_EQ(Token(authenticator.Get({})), "two");
  std::filesystem::remove(file);
  now_ += 1min;
  const LoginPtr kept = authenticator.Get({}).value();
  EXPECT_EQ(kept->credential.token, "two");
  folder_.Write("token", "three");
  EXPECT_EQ(Token(authenticator.Get({}, kept)), "three");
}

TEST(RunExecPlugin, SaysWhyThereIsNoCredential) {
  const struct {
    ExecPlugin plugin;
    const char* want;
  } cases[] = {
      {Script("exit 3"), "credential plugin sh: exited with status 3"},
      {Script("echo secret"), "credential plugin sh: printed no ExecCredential"},
      {Script("echo {}"), "credential plugin sh: printed neither a token nor a certificate"},
      {Script(R"(echo '{"apiVersion": "v9"}')"),
       "credential plugin sh: printed apiVersion v9, but the kubeconfig says client.authentication.k8s.io/v1"},
      {{.command = "no-such-plugin", .install_hint = "Install it\nfirst.\n"},
       "credential plugin no-such-plugin: not found. Install it first."},
  };
  for (const auto& c : cases) {
    const Result<IssuedCredential> issued = RunExecPlugin(c.plugin, {});
    ASSERT_FALSE(issued) << c.want;
    EXPECT_EQ(issued.error().code, Code::kUnauthenticated);
    EXPECT_EQ(issued.error().message, c.want);
  }
}

TEST(RunExecPlugin, EndsThePluginWhenStopped) {
  std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(RunExecPlugin(Script("exec sleep 600"), stop.get_token()).error().code, Code::kCancelled);
}

TEST(ExplainRejection, TellsAnExpiredTokenFromAnotherWithoutShowingIt) {
  const Credential credential{.token = "e30." + EncodeBase64Url(R"({"exp": 1800000000})") + ".signature"};
  const auto at = [&](std::int64_t seconds) {
    return ExplainRejection({.description = "user \"u\""}, credential, FromUnixSeconds(seconds)).message;
  };
  EXPECT_EQ(at(1'800'000'001), "the token of user \"u\" expired at 2027-01-15T08:00:00Z");
  EXPECT_PRED2(Contains, at(1'700'000'000), "the server rejected the token of user \"u\"");
}

TEST(ErrorOfResponse, UsesTheWordsOfTheServerWhereItHasAny) {
  const struct {
    std::string body;
    const char* want;
  } cases[] = {
      {R"({"kind": "Status", "message": "not now"})", "not now"},
      {"k8s\0\x12\x09\x1a\x07not now"s, "not now"},
      {"k8s\0\x12\x7f"s, "S answered HTTP 503"},
      {"no healthy upstream\nmore", "S answered HTTP 503: no healthy upstream"},
      {"<html>", "S answered HTTP 503"},
  };
  for (const auto& c : cases) {
    HttpResponse response{.status = 503, .body = StreamOf(c.body)};
    EXPECT_EQ(ErrorOfResponse("S", response).message, c.want);
  }
}

}  // namespace
}  // namespace runlens
