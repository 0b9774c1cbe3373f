#include "clients/kubernetes/credential_checks.h"

#include <openssl/err.h>
#include <openssl/x509.h>

#include <algorithm>
#include <ctime>

#include "base/io/files.h"
#include "base/io/kubectl_text.h"
#include "base/json/json.h"
#include "base/text/strings.h"
#include "net/pem.h"

namespace runlens {
namespace {

// Null if there is none.
Certificate FirstCertificate(std::string_view pem) {
  const std::vector<Certificate> all = ReadableCertificates(pem);
  return all.empty() ? nullptr : all.front();
}

Result<void> CheckKeyPair(const Credential& credential) {
  const Certificate certificate = FirstCertificate(credential.certificate_pem);
  if (!certificate) return Fail(Code::kInvalid, "the client certificate is not a PEM certificate");
  const PrivateKey key = ParsePrivateKey(credential.key_pem);
  if (!key && Contains(credential.key_pem, "ENCRYPTED")) return Fail(Code::kInvalid, "the client key has a passphrase");
  if (!key) return Fail(Code::kInvalid, "the client key is not a PEM private key");
  const bool matches = X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!matches) return Fail(Code::kInvalid, "the client key does not belong to the client certificate");
  return {};
}

// Nothing unless `token` is a JSON Web Token that says when it ends.
std::optional<Time> TokenExpiry(std::string_view token) {
  const std::vector<std::string_view> parts = Split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  const Result<Json> claims = Json::Parse(DecodeBase64(parts[1]).value_or(""));
  if (!claims || !(*claims)["exp"].is_integer()) return std::nullopt;
  return FromUnixSeconds((*claims)["exp"].integer());
}

}  // namespace

Result<std::string> ReadSecret(const Secret& secret, std::string_view what) {
  if (secret.file.empty()) return secret.value;
  Result<std::string> text = ReadTextFile(secret.file);
  if (text && !Trim(*text).empty()) return text;
  if (!secret.value.empty()) return secret.value;
  if (text) return Fail(Code::kInvalid, "{} {} is empty", what, secret.file);
  return Fail(Code::kInvalid, "read {} {}: {}", what, secret.file, text.error().message);
}

Result<Credential> ReadStoredCredential(const ClusterUser& user) {
  const Result<std::string> token = ReadSecret(user.token, "token file");
  RETURN_IF_ERROR(token);
  const Result<std::string> certificate = ReadSecret(user.certificate, "client certificate");
  RETURN_IF_ERROR(certificate);
  const Result<std::string> key = ReadSecret(user.key, "client key");
  RETURN_IF_ERROR(key);
  Credential credential{.token = std::string(BelowWarnings(*token)), .certificate_pem = *certificate, .key_pem = *key};
  RETURN_IF_ERROR(CheckCredential(credential));
  return credential;
}

Result<void> CheckCredential(const Credential& credential) {
  if (std::ranges::any_of(credential.token, [](unsigned char c) { return c < ' '; })) {
    return Fail(Code::kInvalid, "the token holds a line break or another control character");
  }
  if (credential.certificate_pem.empty() && credential.key_pem.empty()) return {};
  return CheckKeyPair(credential);
}

std::optional<Time> CertificateExpiry(std::string_view pem) {
  const Certificate certificate = FirstCertificate(pem);
  std::tm end{};
  if (!certificate || ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) != 1) return std::nullopt;
  return FromUnixSeconds(timegm(&end));
}

Error ExplainRejection(const ClusterUser& user, const Credential& credential, Time now) {
  const auto because = [&](const std::string& cause) {
    return Error{Code::kUnauthenticated, user.renewal_hint.empty() ? cause : cause + "; " + user.renewal_hint};
  };
  if (const std::optional<Time> end = CertificateExpiry(credential.certificate_pem); end && *end <= now) {
    return because(fmt::format("the client certificate of {} expired at {}", user.description, FormatRfc3339(*end)));
  }
  if (const std::optional<Time> end = TokenExpiry(credential.token); end && *end <= now) {
    return because(fmt::format("the token of {} expired at {}", user.description, FormatRfc3339(*end)));
  }
  if (credential == Credential{} && user.basic_auth.empty()) {
    return because("unauthorized: the server wants credentials, and the kubeconfig gives none to send");
  }
  std::string_view what = "password";
  if (!credential.certificate_pem.empty()) what = "client certificate";
  if (!credential.token.empty()) what = "token";
  return because(fmt::format("unauthorized: the server rejected the {} of {}, which may have expired or been revoked",
                             what, user.description));
}

}  // namespace runlens
