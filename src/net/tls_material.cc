#include "net/tls_material.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <string>

namespace runlens {
namespace {

// Without it, OpenSSL asks on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

std::shared_ptr<BIO> InputOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

std::vector<std::shared_ptr<X509>> ParseCertificates(const std::string& pem) {
  std::vector<std::shared_ptr<X509>> certificates;
  const std::shared_ptr<BIO> input = InputOf(pem);
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, NoPassphrase, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  return certificates;
}

}  // namespace

TlsMaterial::TlsMaterial(const TlsOptions& tls) {
  if (tls.ca_pem.empty() && tls.certificate_pem.empty()) return;
  if (!tls.ca_pem.empty()) {
    authorities_ = {X509_STORE_new(), X509_STORE_free};
    X509_STORE_set_flags(authorities_.get(), X509_V_FLAG_PARTIAL_CHAIN);  // An intermediate can be the authority.
    const std::vector<std::shared_ptr<X509>> certificates = ParseCertificates(tls.ca_pem);
    for (const auto& certificate : certificates) X509_STORE_add_cert(authorities_.get(), certificate.get());
    if (certificates.empty()) validity_ = Fail(Code::kInvalid, "the certificate authority is no PEM certificate");
  }
  if (!tls.certificate_pem.empty()) {
    chain_ = ParseCertificates(tls.certificate_pem);
    const std::string& key_pem = tls.key_pem.empty() ? tls.certificate_pem : tls.key_pem;
    key_ = {PEM_read_bio_PrivateKey(InputOf(key_pem).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free};
    if (!key_) validity_ = Fail(Code::kInvalid, "the client key is no PEM private key, or has a passphrase");
    if (chain_.empty()) validity_ = Fail(Code::kInvalid, "the client certificate is no PEM certificate");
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
