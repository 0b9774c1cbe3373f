#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

struct ListenAddress {
  std::string ip = "127.0.0.1";
  std::uint16_t port = 0;  // Zero: any free one.
};

// "127.0.0.1:7878", "[::1]:7878", "localhost:7878", or ":7878" for every IPv4 address. Looks no name up.
Result<ListenAddress> ParseListenAddress(std::string_view text);
std::string FormatListenAddress(const ListenAddress& address);

// Whether `host`, a name or an IP address without brackets, can only ever mean this machine.
bool IsLoopbackHost(std::string_view host);
// The same for "host" or "host:port", as in a Host header.
bool IsLoopbackAuthority(std::string_view authority);

}  // namespace runlens
