#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <utility>

#include "base/result.h"
#include "base/shared_fetch.h"
#include "base/time.h"
#include "clients/kubernetes/access.h"
#include "clients/kubernetes/credential_checks.h"
#include "net/http_client.h"

namespace runlens {

// A credential, with the connections that were made with its certificate.
struct Login {
  Credential credential;
  HttpClient http;
  std::optional<Time> renew_at;
  bool follows_rejection = false;
};
using LoginPtr = std::shared_ptr<const Login>;

// Keeps a user's credential fresh: runs the plugin again when its answer expires, and reads files again each
// minute. Thread-safe; parallel requests share one run.
class Authenticator {
 public:
  Authenticator(ClusterUser user, HttpClientOptions http, Clock clock = SystemNow)
      : user_(std::move(user)), http_(std::move(http)), clock_(std::move(clock)) {}

  // `rejected`, if set, is a login that the server refused. It comes back if there is no better one yet.
  Result<LoginPtr> Get(const std::stop_token& stop, const LoginPtr& rejected = nullptr);

 private:
  Result<LoginPtr> Renew(const std::stop_token& stop, bool follows_rejection);

  ClusterUser user_;
  HttpClientOptions http_;
  Clock clock_;
  SharedFetch<LoginPtr> login_;
  LoginPtr previous_;  // For Renew alone, which runs on one thread at a time.
};

}  // namespace runlens
