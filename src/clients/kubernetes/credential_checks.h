#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "clients/kubernetes/access.h"

// Looks into credentials, so that an error can say what is wrong with them. Only the server judges them.
namespace runlens {

// What a request is sent with.
struct Credential {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;

  bool operator==(const Credential&) const = default;
};

// `what` names the secret in an error. If its file cannot be read, the value in place serves, if there is one.
Result<std::string> ReadSecret(const Secret& secret, std::string_view what);
// The token and certificate that `user` has in place or in files, checked.
Result<Credential> ReadStoredCredential(const ClusterUser& user);
// Whether the token fits a header, and the key its certificate.
Result<void> CheckCredential(const Credential& credential);

// Nothing if `pem` holds no certificate.
std::optional<Time> CertificateExpiry(std::string_view pem);
// Why the server may have answered 401, in one line.
Error ExplainRejection(const ClusterUser& user, const Credential& credential, Time now);

}  // namespace runlens
