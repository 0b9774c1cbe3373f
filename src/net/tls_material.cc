#include "net/tls_material.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace runlens {

TlsMaterial::TlsMaterial(const TlsOptions& tls) {
  if (tls.ca_pem.empty() && tls.certificate_pem.empty()) return;
  if (!tls.ca_pem.empty()) {
    authorities_ = {X509_STORE_new(), X509_STORE_free};
    X509_STORE_set_flags(authorities_.get(), X509_V_FLAG_PARTIAL_CHAIN);  // An intermediate can be the authority.
    const std::vector<Certificate> certificates = ReadableCertificates(tls.ca_pem);
    for (const auto& certificate : certificates) X509_STORE_add_cert(authorities_.get(), certificate.get());
    if (certificates.empty()) validity_ = Fail(Code::kInvalid, "the certificate authority is not a PEM certificate");
  }
  if (!tls.certificate_pem.empty()) {
    chain_ = ReadableCertificates(tls.certificate_pem);
    key_ = ParsePrivateKey(tls.key_pem.empty() ? tls.certificate_pem : tls.key_pem);
    if (!key_) validity_ = Fail(Code::kInvalid, "the client key is not a PEM private key, or has a passphrase");
    if (chain_.empty()) validity_ = Fail(Code::kInvalid, "the client certificate is not a PEM certificate");
  }
  ERR_clear_error();
}

bool TlsMaterial::InstallIn(SSL_CTX* context) const {
  if (authorities_ && SSL_CTX_set1_verify_cert_store(context, authorities_.get()) != 1) return false;
  if (chain_.empty()) return true;
  if (SSL_CTX_use_cert_and_key(context, chain_.front().get(), key_.get(), nullptr, 1) != 1) return false;
  for (std::size_t index = 1; index < chain_.size(); ++index) {
    if (SSL_CTX_add1_chain_cert(context, chain_[index].get()) != 1) return false;
  }
  return true;
}

}  // namespace runlens
