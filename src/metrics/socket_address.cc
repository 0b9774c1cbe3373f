#include "metrics/socket_address.h"

#include <netdb.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace runlens {

std::string SocketAddress::Host() const {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(get(), length, host.data(), NI_MAXHOST, nullptr, 0, NI_NUMERICHOST);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]", host.data()) : host.data();
}

Result<std::vector<SocketAddress>> ResolveHost(std::string_view host, const std::string& port) {
  const std::string name(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(name.c_str(), port.c_str(), &hints, &first); error != 0) {
    return Fail(Code::kUnavailable, "look up {}: {}", name, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<SocketAddress> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    SocketAddress address{.length = entry->ai_addrlen};
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    if (std::ranges::count(addresses, address.Host(), &SocketAddress::Host) == 0) addresses.push_back(address);
  }
  std::ranges::sort(addresses, {}, &SocketAddress::Host);  // A bracket sorts after the digits.
  return addresses;
}

Result<SocketAddress> UnixSocketAddress(std::string_view path) {
  sockaddr_un local{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(local.sun_path)) {
    return Fail(Code::kInvalid, "the path of a Unix socket has 1 to {} bytes", sizeof(local.sun_path) - 1);
  }
  std::ranges::copy(path, local.sun_path);
  SocketAddress address{.length = sizeof(local)};
  std::memcpy(&address.storage, &local, sizeof(local));
  return address;
}

}  // namespace runlens
