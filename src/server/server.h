#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "auth/authority.h"
#include "base/result.h"

namespace runlens {

struct Services;

inline constexpr std::string_view kDefaultListenAddress = "127.0.0.1:7878";

struct ServerOptions {
  std::string listen{kDefaultListenAddress};
  std::string tls_certificate_path;
  std::string tls_key_path;
  std::shared_ptr<Authority> authority;  // Null: whoever can reach loopback is answered, and nobody else.
};

// Starts watching the cluster, says where it listens, and answers until `stop`, which is a success.
Result<void> Serve(Services& services, const ServerOptions& options, std::stop_token stop);

}  // namespace runlens
