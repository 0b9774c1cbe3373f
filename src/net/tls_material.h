#pragma once

#include <openssl/types.h>

#include <memory>
#include <vector>

#include "base/result.h"
#include "net/http_client.h"
#include "net/pem.h"

namespace runlens {

// A client's authorities, certificate and key, parsed once for all its connections: OpenSSL 3 takes about as long
// to parse them as to shake hands. Thread-safe.
class TlsMaterial {
 public:
  explicit TlsMaterial(const TlsOptions& tls);

  const Result<void>& validity() const { return validity_; }
  // The authorities, if there are any, take the place of those that `context` trusts.
  bool InstallIn(SSL_CTX* context) const;

 private:
  std::shared_ptr<X509_STORE> authorities_;
  std::vector<Certificate> chain_;
  PrivateKey key_;
  Result<void> validity_;
};

}  // namespace runlens
