#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runlens {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t length = 0;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // "10.0.0.7" or "[fd00::7]".
  std::string Host() const;
};

// At least one address, those of IPv4 first. An IPv6 `host` is in brackets. Can block on DNS.
Result<std::vector<SocketAddress>> ResolveHost(std::string_view host, const std::string& port);
Result<SocketAddress> UnixSocketAddress(std::string_view path);

}  // namespace runlens
