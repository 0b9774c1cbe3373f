#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "auth/caller.h"
#include "base/result.h"
#include "net/http.h"

namespace runlens {

// Something that a caller may be allowed to do, in the terms of Kubernetes RBAC.
struct Right {
  std::string verb;
  std::string group;
  std::string version;
  std::string resource;
  std::string subresource;
  std::string ns;  // Empty: in all namespaces, or on a resource that has none.
  std::string name;
  std::string path;  // In place of all but the verb: a URL that is no resource, such as "/metrics".
};

// `list pods cluster-wide`, `get pods/log in namespace "vision"`.
std::string Describe(const Right& right);
// kForbidden, naming the caller and the right.
Failure Forbid(const Caller& caller, const Right& right);

// The four on which all answers rest. Without a namespace, in all of them.
Right RightToListPods(std::string_view ns = {});
Right RightToReadLogs(std::string_view ns = {});
Right RightToListNodes();
Right RightToListClusterQueues();

// Says who a caller is, and what they may do. Only a success permits: an authority that cannot be asked gives
// kUnavailable. Errors are fit to show to the caller. Thread-safe, and can block on the network.
class Authority {
 public:
  virtual ~Authority() = default;

  // `certificates` is the client's TLS chain, as DER. kUnauthenticated if nothing proves a name.
  virtual Result<Caller> Authenticate(const Fields& headers, const std::vector<std::string>& certificates,
                                      const std::stop_token& stop) = 0;
  // kForbidden, naming the right, if `caller` lacks it.
  virtual Result<void> Authorize(const Caller& caller, const Right& right, const std::stop_token& stop) = 0;
  // Whether `caller` has each of `rights`. Fails if any cannot be told. Among hundreds, a "no" can be some minutes old.
  virtual Result<std::vector<bool>> AuthorizeEach(const Caller& caller, std::span<const Right> rights,
                                                  const std::stop_token& stop);
};

// The token of an "Authorization: Bearer" header; empty if there is none.
std::string_view BearerToken(const Fields& headers);

}  // namespace runlens
