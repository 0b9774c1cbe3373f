#pragma once

#include <curl/curl.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "net/http_client.h"
#include "net/tls_material.h"

namespace runlens {

// Many short exchanges at once, on one HTTP/2 connection where the server has that. For HttpClient alone.
// It has no thread: whichever caller waits for a reply moves all of them on. Thread-safe.
class Multiplexer {
 public:
  // Both must outlive it.
  Multiplexer(const HttpClientOptions& options, const TlsMaterial& material);
  Multiplexer(const Multiplexer&) = delete;
  Multiplexer& operator=(const Multiplexer&) = delete;
  ~Multiplexer();

  // As HttpClient::SendAhead.
  void SendAhead(std::span<const HttpRequest> requests);
  // The whole reply. Nothing if the request is better sent on a connection of its own: its reply is long, or the
  // shared connection has failed.
  std::optional<Result<HttpResponse>> Send(const HttpRequest& request);

 private:
  class Transfer;
  using TransferPtr = std::shared_ptr<Transfer>;

  // All of these need `mutex_`.
  TransferPtr Begin(const HttpRequest& request);
  TransferPtr TakeOrBegin(const HttpRequest& request);
  Result<void> Await(const Transfer& transfer, const HttpRequest& request, std::unique_lock<std::mutex>& lock);
  void Advance();
  // Without an error, their callers ask again by themselves.
  void EndAll(const std::optional<Error>& error);

  const HttpClientOptions* options_;
  const TlsMaterial* material_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  CURLM* multi_ = nullptr;   // Null until the first request.
  bool is_polling_ = false;  // One caller is inside `multi_` without the mutex, so no other may use it.
  bool is_retired_ = false;  // After any failure it takes no new requests.
  std::vector<TransferPtr> unfinished_;
  std::vector<TransferPtr> unclaimed_;
};

}  // namespace runlens
