#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace runlens {

// A server's certificate and key, as their files hold them now. Not thread-safe.
class TlsContext {
 public:
  static Result<TlsContext> Load(std::string certificate_path, std::string key_path);

  // A session that asks for a client certificate, and accepts any or none. The caller owns it; null if out of memory.
  // Looks at the files at most once a second. While they are unusable, as halfway through a renewal, the last good
  // pair serves on.
  SSL* NewSession();

 private:
  TlsContext() = default;
  Result<void> Reload();

  std::string certificate_path_;
  std::string key_path_;
  std::string loaded_pem_;
  std::string last_complaint_;
  std::chrono::steady_clock::time_point next_look_;
  std::shared_ptr<SSL_CTX> context_;
};

// DER, the peer's own first.
std::vector<std::string> PeerCertificates(const SSL* session);

}  // namespace runlens
