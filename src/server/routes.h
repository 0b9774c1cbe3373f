#pragma once

#include <vector>

#include "server/route.h"
#include "server/server.h"

namespace runlens {

std::vector<Route> AllRoutes(Services& services, const ServerOptions& options);

// The families of routes that AllRoutes gathers, each from a file of its own.
std::vector<Route> DashboardRoutes(Services& services, const ServerOptions& options);
std::vector<Route> HealthRoutes(Services& services, const ServerOptions& options);
std::vector<Route> InspectRoutes(Services& services, const ServerOptions& options);
std::vector<Route> McpRoutes(Services& services, const ServerOptions& options);
std::vector<Route> MetricsRoutes(Services& services, const ServerOptions& options);
std::vector<Route> VisibilityRoutes(Services& services, const ServerOptions& options);

// Describes `routes`.
Route OpenApiRoute(const std::vector<Route>& routes, const ServerOptions& options);

}  // namespace runlens
