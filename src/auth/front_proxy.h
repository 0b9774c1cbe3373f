#pragma once

#include <optional>
#include <string>
#include <vector>

#include "auth/caller.h"
#include "base/json/json.h"
#include "base/result.h"
#include "net/certificates.h"
#include "net/http.h"

namespace runlens {

// How to know the API server's aggregator, and where it puts the name of the user that it speaks for.
class FrontProxy {
 public:
  // From the `data` of the ConfigMap kube-system/extension-apiserver-authentication.
  static Result<FrontProxy> Parse(const Json& data);

  // Whether this TLS chain is the proxy's. Never, on a cluster that has no proxy.
  bool Presented(const std::vector<std::string>& certificates) const;
  // Nothing unless the headers name exactly one user. They mean nothing unless the proxy sent them.
  std::optional<Caller> ReadCaller(const Fields& headers) const;

 private:
  std::vector<Certificate> authorities_;
  std::vector<Certificate> user_authorities_;
  std::vector<std::string> allowed_names_;
  std::vector<std::string> name_headers_;
  std::vector<std::string> uid_headers_;
  std::vector<std::string> group_headers_;
  std::vector<std::string> extra_prefixes_;
};

}  // namespace runlens
