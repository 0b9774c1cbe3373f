#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "clients/kubernetes/find_access.h"
#include "support/scratch.h"

namespace runlens {
namespace {

using testing::ScopedVariable;

std::string Config(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: east\ncontexts: [{{name: east, context: {{cluster: c, user: u}}}}]\n"
      "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n",
      cluster, user);
}

constexpr std::string_view kServer = "server: 'https://api.example'";

class FindAccessTest : public ::testing::Test {
 protected:
  Result<std::optional<ClusterAccess>> Find(const KubernetesOptions& options = {}) const {
    return FindAccess(options, folder_.path());
  }
  ClusterAccess From(const std::string& config, KubernetesOptions options = {}) const {
    options.kubeconfig = folder_.Write("config", config);
    return Find(options).value().value();
  }

  testing::ScratchFolder folder_;
  ScopedVariable home_{"HOME", folder_.path()};
  ScopedVariable no_kubeconfig_{"KUBECONFIG", std::nullopt};
  ScopedVariable no_pod_{"KUBERNETES_SERVICE_HOST", std::nullopt};
};

TEST_F(FindAccessTest, FindsNothingWithoutAKubeconfig) {
  EXPECT_FALSE(Find().value());
  const ScopedVariable empty("KUBECONFIG", folder_.Write("empty", "") + ":" + folder_.path() + "/missing");
  EXPECT_FALSE(Find().value());
}

TEST_F(FindAccessTest, TakesEachEntryWholeFromTheFirstFileThatHasIt) {
  const testing::ScratchFolder other;
  const std::string token = other.Write("token", "t\n");
  const std::string first = folder_.Write("first", "clusters: [{name: c, cluster: {server: 'https://first.example'}}]");
  const std::string second =
      other.Write("second", Config("server: 'https://second.example', disable-compression: true", "tokenFile: token"));
  const ScopedVariable files("KUBECONFIG", fmt::format(":{}:{}/missing:{}", first, folder_.path(), second));
  const ClusterAccess access = Find().value().value();
  EXPECT_EQ(access.server, "https://first.example");
  EXPECT_TRUE(access.compress);
  EXPECT_EQ(access.user.token.file, token);
  EXPECT_EQ(access.ns, "default");
}

TEST_F(FindAccessTest, KeepsAPathPrefixAndNothingAfterIt) {
  EXPECT_EQ(From(Config("server: 'https://h.example:8443/k8s/c-1/?a=b#c'", "")).server,
            "https://h.example:8443/k8s/c-1");
  EXPECT_EQ(From(Config("server: 'localhost:8080'", "")).server, "http://localhost:8080");
}

TEST_F(FindAccessTest, SendsNoCredentialsInTheClear) {
  EXPECT_FALSE(From(Config("server: 'http://api.example'", "token: t")).user.token.is_set());
}

TEST_F(FindAccessTest, ResolvesAPluginPathButNotABareName) {
  const auto command = [&](std::string_view written) {
    const std::string user = fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1, command: {}}}", written);
    return From(Config(kServer, user)).user.plugin.value().command;
  };
  EXPECT_EQ(command("./bin/login"), folder_.path() + "/bin/login");
  EXPECT_EQ(command("login"), "login");
}

TEST_F(FindAccessTest, LetsFlagsOverrideImpersonation) {
  const std::string config = Config(kServer, "as: ana, as-groups: [a], as-user-extra: {x.io/scope: [s]}");
  EXPECT_EQ(From(config, {.as_user = "bo"}).impersonation,
            (Fields{{"Impersonate-Group", "a"}, {"Impersonate-Extra-x.io%2Fscope", "s"}, {"Impersonate-User", "bo"}}));
}

TEST_F(FindAccessTest, NamesWhatIsWrong) {
  const auto user = [](std::string_view fields) { return Config(kServer, fields); };
  const auto cluster = [](std::string_view fields) { return Config(fmt::format("{}, {}", kServer, fields), ""); };
  const struct {
    std::string config;
    const char* want;
    const char* context = "";
  } cases[] = {
      {"", "has no contexts"},
      {"just words", "not a kubeconfig"},
      {"kind: Pod", "its kind is \"Pod\""},
      {"a: b\nc: [", "line 2"},
      {"clusters: {a: b}", "\"clusters\" must be a list"},
      {"users: [{name: u}, {name: u}]", "user \"u\" is defined twice"},
      {"contexts: [{name: a}, {name: b}]", R"(choose one with --context; it has "a" and "b")"},
      {user(""), R"(has no context "eats"; did you mean "east"?)", "eats"},
      {"current-context: a\ncontexts: [{name: a, context: {cluster: gone}}]", "has no cluster \"gone\""},
      {Config("", ""), "cluster \"c\": it has no server"},
      {Config("server: 'ftp://api.example'", ""), "must start with https://"},
      {Config("server: 'https://api.example:port'", ""), "server: not a valid URL"},
      {cluster("proxy-url: 'ftp://p.example'"), "proxy-url must be"},
      {cluster("certificate-authority: gone.crt"), "gone.crt: no such file"},
      {cluster("certificate-authority-data: '%%%'"), "certificate-authority-data is not base64"},
      {cluster("certificate-authority-data: aGk="), "not a PEM certificate"},
      {cluster("certificate-authority-data: aGk=, certificate-authority: a"), "are both set"},
      {user("client-certificate-data: aGk="), "needs client-key"},
      {user("client-certificate-data: aGk=, client-key-data: aGk="), "the client certificate is not a PEM"},
      {user("tokenFile: gone"), "user \"u\": read token file"},
      {user(R"(token: "a\nb")"), "the token holds a line break"},
      {user("token: t, username: u"), "are both set"},
      {user("as-groups: [a]"), "needs a user too"},
      {user("auth-provider: {name: gcp}"), "use the exec plugin gke-gcloud-auth-plugin"},
      {user("exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}"), "exec apiVersion"},
      {user("exec: {apiVersion: client.authentication.k8s.io/v1}"), "exec has no command"},
  };
  for (const auto& c : cases) {
    const auto found = Find({.kubeconfig = folder_.Write("config", c.config), .context = c.context});
    ASSERT_FALSE(found) << c.config;
    EXPECT_EQ(found.error().code, Code::kInvalid) << c.config;
    EXPECT_PRED2(Contains, found.error().message, c.want);
  }
}

}  // namespace
}  // namespace runlens
