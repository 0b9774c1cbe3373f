#include "server/routes.h"

#include <gtest/gtest.h>

#include "base/json/json.h"
#include "base/text/strings.h"
#include "operations/services.h"
#include "server/router.h"

namespace runlens {
namespace {

TEST(OpenApi, DescribesEveryServedRoute) {
  Fleet fleet({std::make_shared<Services>(ClusterParts{})});
  const std::vector<Route> routes = AllRoutes(fleet, {.metrics = [](const auto& /*may_see*/) { return ""; }});
  const ServerRequest request{"GET", "/openapi.json"};
  const ServerResponse response = Router(routes, nullptr).Answer(request);
  ASSERT_EQ(response.status, 200) << response.body;
  const Json document =
      Json::Parse(response.stream ? ReadAll(*response.stream, SIZE_MAX).value() : response.body).value();
  for (const Route& route : routes) {
    const std::string path = Contains(route.path, "...}") ? std::string(Before(route.path, "...}")) + "}" : route.path;
    EXPECT_NE(document["paths"][path][ToLower(route.method)]["description"].string(), "")
        << route.method << " " << path;
  }
}

}  // namespace
}  // namespace runlens
