#include "net/peer_user.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "base/io/files.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::uint32_t kLoopbackInterface = 1;

// In network byte order. An IPv4 address is mapped into IPv6, as a socket of either family can have it.
struct SocketEnd {
  std::array<std::uint32_t, 4> address{};
  std::uint16_t port = 0;

  bool is_v4() const { return address[0] == 0 && address[1] == 0 && address[2] == htonl(0xffff); }
};

std::optional<SocketEnd> EndOfSocket(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_in6 v6{};
  socklen_t size = sizeof(v6);
  if (get_name(socket, reinterpret_cast<sockaddr*>(&v6), &size) != 0) return std::nullopt;
  if (v6.sin6_family == AF_INET) {
    sockaddr_in v4{};
    std::memcpy(&v4, &v6, sizeof(v4));
    return SocketEnd{{0, 0, htonl(0xffff), v4.sin_addr.s_addr}, v4.sin_port};
  }
  SocketEnd end{.port = v6.sin6_port};
  std::memcpy(end.address.data(), &v6.sin6_addr, sizeof(end.address));
  return end;
}

// The socket at `from` that is connected to `to`.
std::optional<inet_diag_msg> AskSockDiag(const SocketEnd& from, const SocketEnd& to) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof(request);
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.body.sdiag_family = from.is_v4() ? AF_INET : AF_INET6;
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_states = ~0U;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = from.port;
  id.idiag_dport = to.port;
  id.idiag_if = kLoopbackInterface;  // Finds a socket that is bound to it, too.
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  for (std::size_t first = from.is_v4() ? 3 : 0, i = first; i < from.address.size(); ++i) {
    id.idiag_src[i - first] = from.address[i];
    id.idiag_dst[i - first] = to.address[i];
  }

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  if (kernel < 0) return std::nullopt;
  // The kernel has answered by the time that send returns.
  const bool is_answered = send(kernel, &request, sizeof(request), 0) > 0 &&
                           recv(kernel, &reply, sizeof(reply), 0) == static_cast<ssize_t>(sizeof(reply));
  close(kernel);
  // For want of a connection it gives a socket that listens at `from`, which has no peer's port.
  if (!is_answered || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || reply.body.id.idiag_dport != to.port) {
    return std::nullopt;
  }
  return reply.body;
}

std::optional<std::uint32_t> UserOfSocket(std::uint32_t user, bool has_inode) {
  // A socket that was closed has no inode, and passes for root's.
  if (!has_inode) return std::nullopt;
  // In a user namespace, this one number stands for everybody outside.
  constexpr std::uint32_t kOverflowUser = 65534;
  if (user == kOverflowUser && !Contains(ReadFile("/proc/self/uid_map").value_or(""), "4294967295")) {
    return std::nullopt;
  }
  return user;
}

std::string AsInProc(const SocketEnd& end, bool is_v6) {
  std::string text;
  for (std::size_t i = is_v6 ? 0 : 3; i < end.address.size(); ++i) text += fmt::format("{:08X}", end.address[i]);
  return fmt::format("{}:{:04X}", text, ntohs(end.port));
}

}  // namespace

std::optional<std::uint32_t> PeerUser(int socket) {
  const std::optional<SocketEnd> own = EndOfSocket(socket, getsockname);
  const std::optional<SocketEnd> peer = EndOfSocket(socket, getpeername);
  if (!own || !peer) return std::nullopt;
  if (const std::optional<inet_diag_msg> found = AskSockDiag(*peer, *own)) {
    return UserOfSocket(found->idiag_uid, found->idiag_inode != 0);
  }
  // If it does not find our own socket either, it finds none.
  return AskSockDiag(*own, *peer) ? std::nullopt : PeerUserFromProc(socket);
}

std::optional<std::uint32_t> PeerUserFromProc(int socket) {
  constexpr std::size_t kUserColumn = 6;
  constexpr std::size_t kInodeColumn = 8;
  const std::optional<SocketEnd> own = EndOfSocket(socket, getsockname);
  const std::optional<SocketEnd> peer = EndOfSocket(socket, getpeername);
  if (!own || !peer) return std::nullopt;
  for (const bool is_v6 : {false, true}) {
    if (!is_v6 && !peer->is_v4()) continue;
    const std::string table = ReadFile(is_v6 ? "/proc/net/tcp6" : "/proc/net/tcp").value_or("");
    const std::size_t at = table.find(fmt::format(": {} {} ", AsInProc(*peer, is_v6), AsInProc(*own, is_v6)));
    if (at == std::string::npos) continue;
    std::vector<std::string_view> columns = Split(Before(std::string_view(table).substr(at + 1), "\n"), ' ');
    std::erase(columns, "");
    const std::optional<std::int64_t> user =
        columns.size() > kInodeColumn ? ParseInteger(columns[kUserColumn]) : std::nullopt;
    if (user) return UserOfSocket(static_cast<std::uint32_t>(*user), columns[kInodeColumn] != "0");
  }
  return std::nullopt;
}

}  // namespace runlens
