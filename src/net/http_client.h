#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "base/time.h"
#include "net/http.h"

namespace runlens {

struct TlsOptions {
  std::string ca_pem;  // Empty: the system's authorities.
  std::string certificate_pem;
  std::string key_pem;
  std::string server_name;  // For SNI and verification, in place of the URL's host.
  bool skip_verification = false;
};

struct HttpClientOptions {
  TlsOptions tls;
  // Absent: HTTPS_PROXY, HTTP_PROXY and NO_PROXY decide, and loopback is never proxied. Empty: no proxy.
  std::optional<std::string> proxy;
  std::string unix_socket;
};

// A reply on the shared connection is held whole. One that proves longer than this is asked for again, by itself.
inline constexpr std::size_t kMostSharedReplyBytes = std::size_t{4} << 20U;

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Fields headers;  // One with a line break is refused.
  std::string body;
  bool accept_gzip = true;
  Duration timeout = Duration::zero();  // For the whole exchange. Zero: none.
  Duration idle_timeout = 60s;          // The longest wait for the next bytes. Zero: none.
  std::stop_token stop;                 // Ends any wait at once, with kCancelled.
  bool may_share_connection = false;    // With all others that may. For what is short, and safe to repeat.
};

struct HttpResponse {
  int status = 0;
  Fields headers;
  // Unpacked. Bytes are taken from the network only as they are read, so a slow reader holds the server back
  // instead of filling memory. Dropping it early closes the connection. It may outlive the client.
  std::unique_ptr<ByteStream> body;
  Time sent_at;      // By this machine's clock.
  Time received_at;  // Of the headers.
};

// Thread-safe. Each exchange has a connection to itself, which is kept for the next one, unless it may share one.
// Redirects are not followed.
class HttpClient {
 public:
  explicit HttpClient(HttpClientOptions options = {});

  // Returns once the headers have arrived. Any HTTP status is a success; an error says in plain words why there
  // was no reply ("connection refused") and leaves it to the caller to name the server.
  Result<HttpResponse> Send(const HttpRequest& request) const;
  // Sends `requests` together on the shared connection, as soon as any reply on it is waited for. Those that are out
  // already are not sent again. A later Send of the same URL and headers takes one's reply, and a reply that is not
  // taken has no effect.
  void SendAhead(std::span<const HttpRequest> requests) const;

 private:
  class Pool;
  std::shared_ptr<Pool> pool_;
};

}  // namespace runlens
