#include "server/routes.h"

#include <utility>

namespace runlens {
namespace {

using RouteFamily = std::vector<Route> (*)(Fleet&, const ServerOptions&);

constexpr RouteFamily kFamilies[] = {
    DashboardRoutes, HealthRoutes, InspectRoutes, McpRoutes, MetricsRoutes, VisibilityRoutes,
};

}  // namespace

std::vector<Route> AllRoutes(Fleet& fleet, const ServerOptions& options) {
  std::vector<Route> routes;
  for (const RouteFamily family : kFamilies) {
    for (Route& route : family(fleet, options)) routes.push_back(std::move(route));
  }
  // First, so that no route with a pattern hides it.
  routes.insert(routes.begin(), OpenApiRoute(routes, options));
  return routes;
}

}  // namespace runlens
