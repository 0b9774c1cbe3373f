#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_client.h"
#include "operations/operation.h"
#include "operations/runs/changes.h"

namespace runlens {

struct RemoteOptions {
  using TokenSource = std::function<Result<std::string>(const std::stop_token&)>;

  std::string url;
  Duration timeout = Duration::zero();
  std::string ca_pem;                 // Empty: the system's authorities.
  TokenSource token;                  // Asked for each request, one call at a time. Null: none is sent.
  std::string context_of_token;       // Empty unless it is a kubeconfig's.
  std::vector<std::string> contexts;  // On a server of several clusters, questions are about those of these names.
};

// Asks a running `runlens serve`. Its refusals come back as the errors that a local answer would have given.
class Remote {
 public:
  // Refuses to send a token anywhere but over TLS or to loopback.
  static Result<std::unique_ptr<Remote>> Create(RemoteOptions options);
  explicit Remote(RemoteOptions options)
      : options_(std::move(options)), client_({.tls = {.ca_pem = options_.ca_pem}}) {}

  Result<Reply> Ask(const Operation& operation, const Arguments& given, const std::stop_token& stop) const;
  // Connects again, with a warning, whenever a stream that was open breaks.
  Result<void> FollowChanges(const Arguments& arguments,
                             const std::function<Result<void>(const ChangeEvent&)>& on_event,
                             const std::stop_token& stop) const;

 private:
  // With a "cluster" for each context that stands for one, unless they have some.
  Result<Arguments> WithClusters(Arguments arguments, const std::stop_token& stop) const;
  Result<Reply> Get(std::string_view route, const Arguments& arguments, bool open_ended,
                    const std::stop_token& stop) const;
  HttpRequest RequestFor(std::string_view route, const Arguments::Values& query, const std::stop_token& stop) const;
  Result<Reply> ReplyTo(HttpRequest request) const;
  Result<HttpResponse> Send(HttpRequest request) const;

  RemoteOptions options_;
  mutable std::mutex token_mutex_;
  mutable std::mutex clusters_mutex_;                         // Held across I/O.
  mutable std::optional<std::vector<std::string>> clusters_;  // The server's.
  HttpClient client_;
};

}  // namespace runlens
