#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "net/http_client.h"

namespace runlens {

struct StoreAddress {
  std::string url;  // Can hold "user:password@".
  std::string tenant;
  std::string user;
  std::string password_file;  // Like `token_file`, read for each request, so that it can rotate.
  std::string token_file;
  std::string ca_file;
};

// Queries to a store of logs or metrics, with the logins and the tenant header that such stores share. Thread-safe.
class StoreClient {
 public:
  // Contacts nothing yet. `product`, such as "Loki", is for errors; in lower case it starts the names of its settings.
  static Result<StoreClient> Create(StoreAddress address, std::string_view product);

  // Without credentials.
  const std::string& url() const { return address_.url; }
  const std::string& tenant() const { return address_.tenant; }
  bool has_login() const { return !address_.user.empty() || !address_.token_file.empty(); }

  // `path` is below the base URL.
  Result<HttpResponse> Query(std::string_view path, const Fields& parameters, Fields headers, Duration idle_timeout,
                             const std::stop_token& stop) const;

 private:
  StoreClient(StoreAddress address, std::string password, HttpClient http)
      : address_(std::move(address)), password_(std::move(password)), http_(std::move(http)) {}

  Result<Fields> WithLogin(Fields headers) const;

  StoreAddress address_;
  std::string password_;  // From the URL.
  HttpClient http_;
};

}  // namespace runlens
