#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>

#include "net/http_client.h"
#include "net/tls_material.h"
#include "net/url.h"

namespace runlens {

// Call it before any other use of libcurl. Only the first call does anything. Thread-safe.
void SetUpCurl();

// Puts one request into libcurl's terms, and libcurl's failures into plain words. For HttpClient alone.
// Must outlive the transfer, because libcurl points into it.
class CurlRequest {
 public:
  Result<void> Apply(CURL* easy, const HttpClientOptions& options, const TlsMaterial& material,
                     const HttpRequest& request);
  // After Apply: lets the transfer share an HTTP/2 connection with the others of its multi handle.
  static void AllowMultiplexing(CURL* easy, const HttpRequest& request);
  Error Explain(CURL* easy, CURLcode code) const;

 private:
  struct FreeList {
    void operator()(curl_slist* list) const { curl_slist_free_all(list); }
  };
  using List = std::unique_ptr<curl_slist, FreeList>;

  static void Append(List& list, const std::string& line);
  Result<void> ApplyHeaders(const HttpRequest& request);
  Result<void> ApplyProxy(CURL* easy, const HttpClientOptions& options, const Url& url);
  void ApplyServerName(CURL* easy, const Url& url, const std::string& server_name);

  List headers_;
  List connect_to_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::string proxy_;  // Its host and port.
};

}  // namespace runlens
