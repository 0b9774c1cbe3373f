#pragma once

#include <stop_token>
#include <vector>

#include "auth/authority.h"
#include "base/result.h"
#include "net/http_server.h"

namespace runlens {

// A web page can make its visitor's browser call loopback, under its own origin or under a name of its own that
// resolves there. This refuses both.
Result<void> CheckLocal(const ServerRequest& request);
// Loopback is open to every user of the machine. This refuses all but the server's own and root.
Result<void> CheckOwner(const ServerRequest& request);
// Refuses a request that a page from another origin made.
Result<void> CheckSameOrigin(const ServerRequest& request);

Result<void> CheckRights(Authority& authority, const Caller& caller, const std::vector<Right>& rights,
                         const std::stop_token& stop);

// Makes the stream or the events of `response` break off once the credentials of `request` no longer give `rights`.
void KeepChecking(Authority& authority, const ServerRequest& request, std::vector<Right> rights,
                  ServerResponse& response);

}  // namespace runlens
