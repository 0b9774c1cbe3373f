#include "net/peer_user.h"

#include <gtest/gtest.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>

namespace runlens {
namespace {

// Negative if this machine has no such address.
int SocketAt(const char* ip, const std::string& port, int (*attach)(int, const sockaddr*, socklen_t)) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST;
  addrinfo* found = nullptr;
  if (getaddrinfo(ip, port.c_str(), &hints, &found) != 0) return -1;
  const int made = socket(found->ai_family, SOCK_STREAM, 0);
  const bool is_attached = attach(made, found->ai_addr, found->ai_addrlen) == 0;
  freeaddrinfo(found);
  if (!is_attached) close(made);
  return is_attached ? made : -1;
}

void ExpectPeerUser(int socket, std::optional<std::uint32_t> want) {
  EXPECT_EQ(PeerUser(socket), want);
  EXPECT_EQ(PeerUserFromProc(socket), want);
}

void ExpectKnownUntilClosed(const char* server_ip, const char* client_ip) {
  SCOPED_TRACE(std::string(server_ip) + " from " + client_ip);
  const int listener = SocketAt(server_ip, "0", bind);
  if (listener < 0) GTEST_SKIP() << "this machine has no " << server_ip;
  sockaddr_in6 bound{};  // The port is at the same place in both families.
  socklen_t size = sizeof(bound);
  ASSERT_EQ(listen(listener, 1), 0);
  ASSERT_EQ(getsockname(listener, reinterpret_cast<sockaddr*>(&bound), &size), 0);
  const int client = SocketAt(client_ip, std::to_string(ntohs(bound.sin6_port)), connect);
  if (client < 0) GTEST_SKIP() << "this machine has no " << client_ip;
  const int accepted = accept(listener, nullptr, nullptr);

  // Root can give a socket away, which tells the client's end from the server's.
  const std::uint32_t user = fchown(client, 4321, 4321) == 0 ? 4321 : geteuid();
  ExpectPeerUser(accepted, user);
  shutdown(client, SHUT_WR);
  ExpectPeerUser(accepted, user);
  close(client);
  ExpectPeerUser(accepted, std::nullopt);
  close(accepted);
  close(listener);
}

TEST(PeerUser, IsKnownUntilThePeerClosesOverIpv4) { ExpectKnownUntilClosed("127.0.0.1", "127.0.0.1"); }

TEST(PeerUser, IsKnownUntilThePeerClosesOverIpv6) { ExpectKnownUntilClosed("::1", "::1"); }

TEST(PeerUser, IsKnownUntilThePeerClosesWithMappedAddresses) {
  ExpectKnownUntilClosed("127.0.0.1", "::ffff:127.0.0.1");
  ExpectKnownUntilClosed("::ffff:127.0.0.1", "127.0.0.1");
}

}  // namespace
}  // namespace runlens
