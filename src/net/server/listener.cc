// The one file that knows Asio, which is slow to compile.
#include <fcntl.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <utility>

#include "base/text/strings.h"
#include "net/descriptor_limit.h"
#include "net/http_server.h"
#include "net/peer_user.h"
#include "net/server/connection.h"
#include "net/server/tls_context.h"

namespace runlens {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Steady = std::chrono::steady_clock;

// One handler type for all operations, so that each is instantiated once.
struct Completion {
  Transport::Done done;
  void operator()(const error_code& error, std::size_t bytes = 0) const { done(!error, bytes); }
};

class AsioTransport final : public Transport {
 public:
  // Takes over `session`, which is null without TLS.
  AsioTransport(Socket socket, SSL* session, std::optional<std::uint32_t> peer_user)
      : socket_(std::move(socket)), session_(session), peer_user_(peer_user) {
    error_code ignored;
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket_.set_option(Socket::keep_alive(true), ignored);
    if (session != nullptr) tls_ = std::make_unique<TlsStream>(socket_, session);
  }

  void Handshake(Done done) override {
    if (!tls_) return done(true, 0);
    tls_->async_handshake(asio::ssl::stream_base::server, Completion{std::move(done)});
  }

  void ReadSome(std::span<char> into, Done done) override {
    const asio::mutable_buffer buffer(into.data(), into.size());
    if (tls_) return tls_->async_read_some(buffer, Completion{std::move(done)});
    socket_.async_read_some(buffer, Completion{std::move(done)});
  }

  void WriteSome(std::string_view bytes, Done done) override {
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    if (tls_) return tls_->async_write_some(buffer, Completion{std::move(done)});
    socket_.async_write_some(buffer, Completion{std::move(done)});
  }

  void EndOutput(Done done) override {
    if (tls_) return tls_->async_shutdown(Completion{std::move(done)});
    error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  }

  void Close(bool reset) override {
    error_code ignored;
    if (reset) std::ignore = socket_.set_option(Socket::linger(true, 0), ignored);
    std::ignore = socket_.close(ignored);
  }

  std::string PeerAddress() const override {
    error_code ignored;
    return socket_.remote_endpoint(ignored).address().to_string();
  }

  std::optional<std::uint32_t> peer_user() const override { return peer_user_; }

  std::vector<std::string> PeerChain() const override {
    return tls_ ? PeerCertificates(session_) : std::vector<std::string>();
  }

 private:
  using TlsStream = asio::ssl::stream<Socket&>;

  Socket socket_;
  SSL* session_;
  std::optional<std::uint32_t> peer_user_;
  std::unique_ptr<TlsStream> tls_;
};

class Listener final : public HttpServer {
 public:
  Listener(const HttpServerOptions& options, const HttpHandler& handler, std::optional<TlsContext> tls)
      : tls_(std::move(tls)),
        finds_peer_users_(options.finds_peer_users),
        context_{.handler = handler,
                 .limits = options.limits,
                 .post = [this](std::function<void()> task) { asio::post(io_, std::move(task)); },
                 .on_closed = [this](const Connection* connection) { Forget(connection); }} {}

  Result<void> Bind(const ListenAddress& address) {
    error_code error;
    const tcp::endpoint endpoint(asio::ip::make_address(address.ip, error), address.port);
    if (error || acceptor_.open(endpoint.protocol(), error) ||
        acceptor_.set_option(Socket::reuse_address(true), error) || acceptor_.bind(endpoint, error) ||
        acceptor_.listen(Socket::max_listen_connections, error)) {
      return Fail(Code::kInvalid, "listen on {}: {}", FormatListenAddress(address), ToLower(error.message()));
    }
    // Credential plugins are child processes, and must not keep the port.
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    address_ = {.ip = address.ip, .port = acceptor_.local_endpoint(error).port()};
    return {};
  }

  std::string Url() const override { return (tls_ ? "https://" : "http://") + FormatListenAddress(address_); }

  void Run(const std::stop_token& stop) override {
    Accept();
    Tick();
    {
      const std::stop_callback on_stop(stop, [this] { context_.post([this] { BeginStop(); }); });
      io_.run();
    }
    for (WorkerPool* pool : {&context_.answering, &context_.reading, &context_.polling}) pool->Finish();
    // What the workers handed back still owns connections.
    io_.restart();
    io_.run();
  }

 private:
  void Accept() {
    accepting_ = true;
    acceptor_.async_accept(io_.get_executor(), [this](const error_code& error, Socket socket) {
      // After an error, such as running out of file descriptors, the next tick tries again.
      accepting_ = false;
      if (error || stop_deadline_) return;
      if (MakeRoom()) Adopt(std::move(socket));
      Accept();
    });
  }

  // Idle and dawdling peers give way, and then stalled readers, so that they cannot shut others out.
  bool MakeRoom() {
    return connections_.size() < context_.limits.connections || CloseLongest(&Connection::IdleSince) ||
           CloseLongest(&Connection::StalledSince);
  }

  bool CloseLongest(std::optional<Connection::Moment> (Connection::*since)() const) {
    const auto start = [since](const auto& c) { return ((*c).*since)().value_or(Steady::time_point::max()); };
    const std::shared_ptr<Connection> longest = *std::ranges::min_element(connections_, {}, start);
    if (start(longest) == Steady::time_point::max()) return false;
    longest->Close();
    return true;
  }

  void Adopt(Socket socket) {
    SSL* session = tls_ ? tls_->NewSession() : nullptr;
    if (tls_ && session == nullptr) return;
    fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    const std::optional<std::uint32_t> user = finds_peer_users_ ? PeerUser(socket.native_handle()) : std::nullopt;
    auto transport = std::make_unique<AsioTransport>(std::move(socket), session, user);
    connections_.emplace_back(std::make_shared<Connection>(context_, std::move(transport)))->Start();
  }

  void Forget(const Connection* connection) {
    std::erase_if(connections_, [&](const auto& open) { return open.get() == connection; });
    if (stop_deadline_ && connections_.empty()) timer_.cancel();
  }

  // One timer serves all deadlines, so that a request sets none.
  void Tick() {
    const Steady::time_point now = Steady::now();
    const bool out_of_time = stop_deadline_ && now >= *stop_deadline_;
    for (const auto& connection : std::vector(connections_)) out_of_time ? connection->Close() : connection->Tick(now);
    if (stop_deadline_ && connections_.empty()) return;
    if (!accepting_ && !stop_deadline_) Accept();
    const ServerLimits& limits = context_.limits;
    timer_.expires_after(std::min({limits.request_time, limits.stall_time, limits.heartbeat, limits.stop_time}) / 4);
    timer_.async_wait(Completion{[this](bool /*ok*/, std::size_t /*bytes*/) { Tick(); }});
  }

  void BeginStop() {
    stop_deadline_ = Steady::now() + context_.limits.stop_time;
    error_code ignored;
    std::ignore = acceptor_.close(ignored);
    for (const auto& connection : std::vector(connections_)) connection->Finish();
    timer_.cancel();
  }

  asio::io_context io_{1};
  asio::basic_socket_acceptor<tcp, Executor> acceptor_{io_};
  asio::steady_timer timer_{io_};
  std::optional<TlsContext> tls_;
  bool finds_peer_users_;
  ConnectionContext context_;
  ListenAddress address_;
  std::vector<std::shared_ptr<Connection>> connections_;
  bool accepting_ = false;
  std::optional<Steady::time_point> stop_deadline_;
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::Listen(const HttpServerOptions& options, const HttpHandler& handler) {
  RaiseDescriptorLimit();
  std::optional<TlsContext> tls;
  if (!options.certificate_path.empty() || !options.key_path.empty()) {
    Result<TlsContext> loaded = TlsContext::Load(options.certificate_path, options.key_path);
    RETURN_IF_ERROR(loaded);
    tls = *std::move(loaded);
  }
  auto listener = std::make_unique<Listener>(options, handler, std::move(tls));
  RETURN_IF_ERROR(listener->Bind(options.address));
  return listener;
}

}  // namespace runlens
