#pragma once

#include <vector>

#include "operations/fleet/invoke_fleet.h"
#include "server/route.h"
#include "server/server.h"

namespace runlens {

std::vector<Route> AllRoutes(Fleet& fleet, const ServerOptions& options);

// The families of routes that AllRoutes gathers, each from a file of its own.
std::vector<Route> DashboardRoutes(Fleet& fleet, const ServerOptions& options);
std::vector<Route> HealthRoutes(Fleet& fleet, const ServerOptions& options);
std::vector<Route> InspectRoutes(Fleet& fleet, const ServerOptions& options);
std::vector<Route> McpRoutes(Fleet& fleet, const ServerOptions& options);
std::vector<Route> MetricsRoutes(Fleet& fleet, const ServerOptions& options);
std::vector<Route> VisibilityRoutes(Fleet& fleet, const ServerOptions& options);

// Describes `routes`.
Route OpenApiRoute(const std::vector<Route>& routes, const ServerOptions& options);

}  // namespace runlens
