#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "auth/authority.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http_server.h"
#include "server/caller_limiter.h"

namespace runlens {

class Fleet;
struct Services;

inline constexpr std::string_view kDefaultListenAddress = "127.0.0.1:7878";

struct ServerOptions {
  using ClusterFilter = std::function<bool(const Services&)>;

  std::string listen{kDefaultListenAddress};
  std::string tls_certificate_path;
  std::string tls_key_path;
  bool opens_browser = false;
  std::shared_ptr<Authority> authority;  // Null: only this process's user and root are answered, on loopback.
  std::map<std::string, std::shared_ptr<Authority>> cluster_authorities;  // By name, where another one decides.
  std::size_t mcp_max_bytes = 0;                                          // Of a tool's reply.
  std::function<std::string(const ClusterFilter& may_see)> metrics;       // The body of /metrics.
  ServerLimits limits;
  CallerLimits caller_limits;
  std::string access_log;  // "stderr", "stdout", a file, or empty for none.
  // `route` is the pattern that matched, or "other". Must not block.
  std::function<void(std::string_view route, int status, Duration took)> on_reply;
  std::function<void(const std::string& url)> on_listening;

  const std::shared_ptr<Authority>& AuthorityOf(const Services& services) const;
};

// Starts watching the clusters, says where it listens, and answers until `stop`, which is a success.
Result<void> Serve(Fleet& fleet, const ServerOptions& options, std::stop_token stop);

}  // namespace runlens
