#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http.h"
#include "net/listen_address.h"

namespace runlens {

struct ServerRequest {
  std::string method;  // HEAD is answered like GET, and the server leaves the body out.
  std::string path;    // Starts with "/", and is still escaped.
  std::string query;
  Fields headers;  // Never a trailer.
  std::string body;
  std::string peer_address;
  // DER, the client's own first. The client has proved that it holds that one's key; nothing else was verified.
  std::vector<std::string> peer_certificates;
  // Fires when the client goes or the server stops. Whatever blocks must honour it.
  std::stop_token stop;
  // Asks for the reply's EventSource to be polled. Does not block. For any thread, while that source lives.
  std::function<void()> wake;
  // The uid of the client's socket, if the server was told to find it and the kernel knows.
  std::optional<std::uint32_t> peer_user;
};

// An open-ended body of server-sent events, which needs no thread while it has nothing to say.
class EventSource {
 public:
  virtual ~EventSource() = default;

  // The next whole events, or nothing for now. An error breaks the reply off. Called on a worker, one call at a
  // time: after a wake, before each heartbeat, and again once the client has taken what the last call gave.
  virtual Result<std::string> Poll() = 0;
};

struct ServerResponse {
  int status = 200;
  Fields headers;  // Without those that frame the body.
  // At most one of these three is set.
  std::string body;
  // Read on a thread of its own, no faster than the client takes it. An error breaks the reply off.
  std::unique_ptr<ByteStream> stream;
  std::unique_ptr<EventSource> events;
  // Not sent: who asked, for Observe; and whatever the handler wants kept until the reply is over.
  std::string caller;
  std::shared_ptr<void> lease;
};

// Called from several threads at once.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Asked first, on the I/O thread, so it must not block, and is heard even when all workers are busy.
  virtual std::optional<ServerResponse> AnswerAtOnce(const ServerRequest& request) const = 0;
  // On a worker. `request` outlives the reply's stream or events.
  virtual ServerResponse Answer(const ServerRequest& request) const = 0;
  // Words a refusal of the server's own. Must not block. `request` is empty if it could not be read.
  virtual ServerResponse Refuse(const ServerRequest& request, int status, const Error& error) const = 0;
  // Told of each reply and refusal once, as it begins. Must not block.
  virtual void Observe(const ServerRequest& /*request*/, const ServerResponse& /*response*/, Duration /*took*/) const {}
};

struct ServerLimits {
  std::size_t header_bytes = std::size_t{64} << 10U;  // With the URL. 431 beyond.
  std::size_t body_bytes = std::size_t{256} << 10U;   // 413 beyond.
  std::size_t connections = 2048;                     // One more displaces an idle or stalled one, or is closed.
  std::size_t workers = 32;
  std::size_t waiting_requests = 512;  // For a worker. 503 beyond.
  std::size_t streams = 512;           // Replies with a stream or events. 503 beyond.
  Duration request_time = 10s;         // For a handshake and for one request to arrive. 408 beyond.
  Duration idle_time = 120s;           // Between requests. Longer than the 90s for which Go clients keep a connection.
  Duration stall_time = 30s;           // For a client to take more of a reply.
  Duration heartbeat = 15s;
  Duration stop_time = 2s;  // For replies under way when the server stops.
};

struct HttpServerOptions {
  ListenAddress address;
  // PEM files, read again when they change. Both empty: no TLS.
  std::string certificate_path;
  std::string key_path;
  ServerLimits limits;
  bool finds_peer_users = false;
};

// HTTP/1.1 on one I/O thread, with workers for whatever can block.
class HttpServer {
 public:
  // `handler` must outlive the server.
  static Result<std::unique_ptr<HttpServer>> Listen(const HttpServerOptions& options, const HttpHandler& handler);
  virtual ~HttpServer() = default;

  // "http://127.0.0.1:7878", with the port that was really bound.
  virtual std::string Url() const = 0;
  // Serves on this thread until `stop`. On return no handler runs and no stream or event source is left. Call it once.
  virtual void Run(const std::stop_token& stop) = 0;
};

}  // namespace runlens
