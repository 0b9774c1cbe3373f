#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/http_client.h"

namespace runlens {

// kubectl's flags.
struct KubernetesOptions {
  std::string kubeconfig;
  std::string context;
  std::string as_user;
  std::vector<std::string> as_groups;
  Duration request_timeout = Duration::zero();  // Zero: none. Does not apply to open-ended requests.
};

struct ApiRequest {
  std::string path;  // "/api/v1/pods", with names already escaped.
  Fields query;
  std::string accept = "application/json";
  bool open_ended = false;  // A watch or a followed log.
  Duration idle_timeout = 60s;
  std::stop_token stop;
  bool is_long = false;  // The reply can have megabytes, so it is read as it comes, on a connection of its own.
  std::string etag;      // That of a copy which the caller has. If it is still current, the reply is an empty 304.
};

// What CheckStorage asks first.
ApiRequest ReadinessRequest(const std::stop_token& stop);

enum class ReviewKind : std::uint8_t { kToken, kSubjectAccess, kSelf, kSelfAccess };

struct ReviewRequest {
  ReviewKind kind = ReviewKind::kToken;
  std::string spec;  // JSON.
  Duration timeout = 10s;
  std::stop_token stop;
};

enum class StorageHealth : std::uint8_t { kUp, kDown, kUnknown };

// Authenticated, read-only requests to one API server. Thread-safe.
class KubernetesClient {
 public:
  // Reads the kubeconfig or the pod's own credentials, and contacts nothing yet.
  // Null if there is neither; an error if there is one that cannot be used.
  static Result<std::shared_ptr<KubernetesClient>> Create(const KubernetesOptions& options);
  virtual ~KubernetesClient() = default;

  // Only a 2xx is a success, or a 304 for an `etag`; any other status becomes an error with the server's own message.
  // Renews credentials and tries once more on a 401, and honours Retry-After a few times.
  virtual Result<HttpResponse> Get(const ApiRequest& request) const = 0;
  // Whether short requests share one connection, which at first they do not. It suits a command that answers once. In
  // one that goes on, a silent connection would hold up all of them.
  virtual void ShareConnection(bool /*shares*/) {}
  // While it shares one, these go out together, and a later Get of the same request takes its reply. One that is never
  // taken has no effect. None of them may be long or open-ended.
  virtual void AskAhead(const std::vector<ApiRequest>& /*requests*/) const {}
  // Asks who somebody is, or whether a user has a right. Reviews are all that runlens can POST, and the API
  // server stores none. Fails as Get does, but does not wait out a Retry-After.
  virtual Result<HttpResponse> Review(const ReviewRequest& /*request*/) const {
    return Fail(Code::kUnavailable, "{} takes no reviews", Describe());
  }
  // Whether the API server can reach its etcd. Unknown if it cannot be reached itself.
  virtual StorageHealth CheckStorage(const std::stop_token& /*stop*/) const { return StorageHealth::kUnknown; }
  // What to add to this machine's time to get the API server's. Nothing until it has answered.
  virtual std::optional<Duration> ClockOffset() const { return std::nullopt; }

  // `cluster "east"`
  virtual std::string Describe() const = 0;
  // The API server's URL, which tells apart two clusters of one name.
  virtual std::string Address() const { return Describe(); }
  // The file in which to keep, between commands, what this user has learned of this server. Empty if there is no place.
  virtual std::string CacheFile() const { return ""; }
  // The context's, or "default".
  virtual std::string DefaultNamespace() const = 0;
};

}  // namespace runlens
