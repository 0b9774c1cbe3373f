#include "server/router.h"

#include <gtest/gtest.h>

#include <set>

#include "base/json/json.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// Knows one token, whose user has the rights that a test lists.
class ListedRights final : public Authority {
 public:
  Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& /*certificates*/,
                              const std::stop_token& /*stop*/) override {
    if (BearerToken(headers) != "good") return Fail(Code::kUnauthenticated, "who?");
    return Caller{.name = "ada"};
  }
  Result<void> Authorize(const Caller& /*caller*/, const Right& right, const std::stop_token& /*stop*/) override {
    if (!granted.contains(Describe(right))) return Fail(Code::kForbidden, "may not {}", Describe(right));
    return {};
  }

  std::set<std::string> granted;
};

Result<ServerResponse> Echo(const Call& call) {
  return MakeResponse("text/plain",
                      fmt::format("{}|{}|{}", call.caller.name, call.path.Get("name"), call.query.Get("q")));
}

std::vector<Route> Routes() {
  const auto queue_right = [](const Call& call) {
    return std::vector<Right>{{.verb = "get", .resource = "queues", .name = std::string(call.path.Get("name"))}};
  };
  return {
      {.path = "/open", .answer = Echo, .is_public = true},
      {.path = "/plain", .answer = Echo},
      {.method = "POST", .path = "/plain", .answer = Echo},
      {.path = "/files/{name...}", .answer = Echo},
      {.path = "/apis/queues/{name}/running", .answer = Echo, .rights = queue_right},
      {.path = "/stale", .answer = [](const Call&) { return Fail(Code::kUnauthenticated, "our own token expired"); }},
      {.path = "/long",
       .answer = [](const Call&) { return MakeResponse("text/plain", StreamOf(std::string(200000, 'x'))); },
       .rights = RightToPath},
  };
}

ServerResponse Ask(const Router& router, const ServerRequest& request) {
  std::optional<ServerResponse> response = router.AnswerAtOnce(request);
  return response ? *std::move(response) : router.Answer(request);
}

ServerRequest WithToken(const char* path) {
  return {.method = "GET", .path = path, .headers = {{"authorization", "bearer good"}}};
}

TEST(Router, FindsTheRoute) {
  const Router router(Routes(), nullptr);
  const struct {
    ServerRequest request;
    int status;
    const char* says;
  } cases[] = {
      {{"GET", "/plain", "q=a%26b"}, 200, "||a&b"},
      {{"HEAD", "/plain"}, 200, "||"},
      {{"GET", "/apis/queues/a%2Fb/running"}, 200, "|a/b|"},
      {{"GET", "/files/a/b.js"}, 200, "|a/b.js|"},
      {{"GET", "/apis/queues//running"}, 404, R"("reason":"NotFound","code":404)"},
      {{"GET", "/apis/queues/a/b/running"}, 404, R"("kind":"Status")"},
      {{"GET", "/plain/"}, 404, "did you mean /plain?"},
      {{"PUT", "/plain"}, 405, "takes GET, HEAD, POST, not PUT"},
      {{"GET", "/plain", "q=%zz"}, 400, R"("code":"invalid")"},
      {{"GET", "/stale"}, 503, R"("code":"unavailable")"},
  };
  for (const auto& c : cases) {
    ServerRequest request = c.request;
    request.peer_user = 0;
    const ServerResponse response = Ask(router, request);
    EXPECT_EQ(response.status, c.status) << c.request.path;
    EXPECT_TRUE(Contains(response.body, c.says)) << response.body;
    EXPECT_EQ(FindHeader(response.headers, "X-Content-Type-Options"), "nosniff") << c.request.path;
  }
}

TEST(Router, WithoutAnAuthorityRefusesAPeerOfUnknownUser) {
  const ServerResponse response = Ask(Router(Routes(), nullptr), {"GET", "/plain"});
  EXPECT_EQ(response.status, 403);
  EXPECT_TRUE(Contains(response.body, "--auth")) << response.body;
}

TEST(Router, TellsAStrangerNothingButPublicRoutes) {
  const Router router(Routes(), std::make_shared<ListedRights>());
  EXPECT_EQ(Ask(router, {"GET", "/open"}).status, 200);
  for (const char* path : {"/plain", "/missing", "/open/", "/apis/queues/a/running"}) {
    EXPECT_EQ(Ask(router, {"GET", path}).status, 401) << path;
  }
  EXPECT_EQ(Ask(router, {"POST", "/open"}).status, 401);
}

TEST(Router, ARouteThatNamesNoRightsNeedsThemAll) {
  const auto authority = std::make_shared<ListedRights>();
  const Router router(Routes(), authority);
  const std::set<std::string> all = {"list pods cluster-wide", "list nodes cluster-wide", "get pods/log cluster-wide",
                                     "list clusterqueues.kueue.x-k8s.io cluster-wide"};
  for (const std::string& lacking : all) {
    authority->granted = all;
    authority->granted.erase(lacking);
    EXPECT_EQ(Ask(router, WithToken("/plain")).status, 403) << lacking;
  }
  authority->granted = all;
  EXPECT_EQ(Ask(router, WithToken("/plain")).body, "ada||");
}

TEST(Router, ARightCanDependOnThePathAndIsRefusedAsAStatus) {
  const auto authority = std::make_shared<ListedRights>();
  authority->granted = {"get queues \"mine\" cluster-wide"};
  const Router router(Routes(), authority);
  EXPECT_EQ(Ask(router, WithToken("/apis/queues/mine/running")).status, 200);
  const Json status = Json::Parse(Ask(router, WithToken("/apis/queues/theirs/running")).body).value();
  EXPECT_EQ(status["reason"].string(), "Forbidden");
  EXPECT_EQ(status["code"].integer(), 403);
  EXPECT_EQ(status["message"].string(), "may not get queues \"theirs\" cluster-wide");
}

TEST(Router, ARevokedRightBreaksAStreamOff) {
  const auto authority = std::make_shared<ListedRights>();
  authority->granted = {"get the path /long"};
  const Router router(Routes(), authority);
  const ServerRequest request = WithToken("/long");
  const ServerResponse response = Ask(router, request);
  ASSERT_NE(response.stream, nullptr);
  EXPECT_TRUE(response.stream->Read());
  authority->granted.clear();
  EXPECT_FALSE(response.stream->Read());
}

}  // namespace
}  // namespace runlens
