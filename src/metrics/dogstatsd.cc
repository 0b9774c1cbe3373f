#include "metrics/dogstatsd.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "metrics/socket_address.h"
#include "net/url.h"

namespace runlens {
namespace {

constexpr std::size_t kUdpPayloadBytes = 1432;
constexpr std::size_t kUnixPayloadBytes = 8192;
constexpr Duration kLongestStall = 1s;
constexpr Duration kLeastTimeForBatch = 5s;
// A receive buffer of the usual size holds about 90 datagrams.
constexpr std::int64_t kDatagramsAtOnce = 4;
constexpr Duration kLongestPause = 4ms;

std::int64_t MessagesIn(std::string_view payload) { return std::ranges::count(payload, '\n') + 1; }

}  // namespace

class Dogstatsd::Connection {
 public:
  // Past `patience`, it no longer waits for the server.
  explicit Connection(Duration patience) : gives_up_at_(std::chrono::steady_clock::now() + patience) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { Close(); }

  // Leaves the cause of a failure in `errno`.
  bool Open(const SocketAddress& address, int type) {
    Close();
    is_stream_ = type == SOCK_STREAM;
    descriptor_ = socket(address.storage.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return descriptor_ >= 0 && connect(descriptor_, address.get(), address.length) == 0;
  }

  Result<void> Write(std::string_view payload, const std::stop_token& stop) const {
    if (!is_stream_) return WriteWhole(payload, stop);
    std::string frame;
    for (unsigned shift = 0; shift < 32; shift += 8) frame += static_cast<char>(payload.size() >> shift);
    return WriteWhole(frame.append(payload), stop);
  }

  // A refusal of the last datagram shows only afterwards.
  Result<void> CheckLastWrite() const {
    int error = 0;
    socklen_t size = sizeof(error);
    if (getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error == 0) return {};
    errno = error;
    return SystemFailure();
  }

 private:
  Result<void> WriteWhole(std::string_view bytes, const std::stop_token& stop) const {
    const auto deadline = std::chrono::steady_clock::now() + kLongestStall;
    while (!bytes.empty()) {
      if (stop.stop_requested()) return Fail(Code::kCancelled, "stopped");
      if (const ssize_t written = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); written >= 0) {
        bytes.remove_prefix(written);
        continue;
      }
      if (errno != EAGAIN && errno != EINTR && errno != ENOBUFS) return SystemFailure();
      const auto now = std::chrono::steady_clock::now();
      if (now > deadline) return Fail(Code::kUnavailable, "it has stopped reading");
      if (now > gives_up_at_) return Fail(Code::kUnavailable, "it reads too slowly");
      pollfd writable{.fd = descriptor_, .events = POLLOUT};
      poll(&writable, 1, 50);
    }
    return {};
  }

  void Close() const {
    if (descriptor_ >= 0) close(descriptor_);
  }

  std::chrono::steady_clock::time_point gives_up_at_;
  int descriptor_ = -1;
  bool is_stream_ = false;
};

Result<Dogstatsd> Dogstatsd::Create(const std::string& address) {
  constexpr std::pair<std::string_view, Transport> kUnixSchemes[] = {{"unix://", Transport::kUnixEither},
                                                                     {"unixgram://", Transport::kUnixDatagram},
                                                                     {"unixstream://", Transport::kUnixStream}};
  Dogstatsd server;
  server.address_ = address;
  for (const auto& [scheme, transport] : kUnixSchemes) {
    if (!address.starts_with(scheme)) continue;
    server.transport_ = transport;
    server.place_ = address.substr(scheme.size());
    if (const auto path = UnixSocketAddress(server.place_); !path) return Wrap(path.error(), "--dogstatsd");
    return server;
  }
  const Result<Url> url = Url::Parse(address);
  if (!address.starts_with("udp://") || !url || url->path.size() > 1 || url->port == "0") {
    return Fail(Code::kInvalid, "--dogstatsd must be udp://HOST:PORT or unix://PATH, not \"{}\"", address);
  }
  server.place_ = url->host;
  server.port_ = url->port.empty() ? "8125" : url->port;
  return server;
}

Datagrams Dogstatsd::NewBatch() const {
  return Datagrams(transport_ == Transport::kUdp ? kUdpPayloadBytes : kUnixPayloadBytes);
}

Result<void> Dogstatsd::Connect(Connection& connection) const {
  const auto first = [](const std::vector<SocketAddress>& all) { return all.front(); };
  const auto address =
      transport_ == Transport::kUdp ? ResolveHost(place_, port_).map(first) : UnixSocketAddress(place_);
  RETURN_IF_ERROR(address);
  if (connection.Open(*address, transport_ == Transport::kUnixStream ? SOCK_STREAM : SOCK_DGRAM)) return {};
  if (transport_ == Transport::kUnixEither && errno == EPROTOTYPE && connection.Open(*address, SOCK_STREAM)) return {};
  return SystemFailure();
}

Delivery Dogstatsd::Send(const Datagrams& batch, Duration spread, const std::stop_token& stop) const {
  Delivery delivery{.dropped = batch.left_out()};
  if (batch.payloads().empty()) return delivery;
  Connection connection(std::max<Duration>(2 * spread, kLeastTimeForBatch));
  Result<void> outcome = Connect(connection);
  const Duration pause = std::min(spread * kDatagramsAtOnce / std::ssize(batch.payloads()), kLongestPause);
  std::int64_t written = 0;
  for (const std::string& payload : batch.payloads()) {
    if (outcome) outcome = connection.Write(payload, stop);
    if (outcome && transport_ == Transport::kUdp) outcome = connection.CheckLastWrite();
    (outcome ? delivery.sent : delivery.dropped) += MessagesIn(payload);
    if (outcome && transport_ == Transport::kUdp && ++written % kDatagramsAtOnce == 0) SleepFor(pause, stop);
  }
  if (!outcome) delivery.outcome = Fail(Code::kUnavailable, "send to {}: {}", address_, outcome.error().message);
  return delivery;
}

}  // namespace runlens
