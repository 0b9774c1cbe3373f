#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "auth/authority.h"
#include "base/result.h"
#include "base/time.h"

namespace runlens {

struct Services;

inline constexpr std::string_view kDefaultListenAddress = "127.0.0.1:7878";

// `route` is the pattern that matched, or "other". Called from several threads, and must not block.
using ReplyObserver = std::function<void(std::string_view route, int status, Duration took)>;

struct ServerOptions {
  std::string listen{kDefaultListenAddress};
  std::string tls_certificate_path;
  std::string tls_key_path;
  std::shared_ptr<Authority> authority;  // Null: whoever can reach loopback is answered, and nobody else.
  std::size_t mcp_max_bytes = 0;         // Of a tool's reply.
  std::function<std::string()> metrics;  // The body of /metrics.
  ReplyObserver on_reply;
};

// Starts watching the cluster, says where it listens, and answers until `stop`, which is a success.
Result<void> Serve(Services& services, const ServerOptions& options, std::stop_token stop);

}  // namespace runlens
