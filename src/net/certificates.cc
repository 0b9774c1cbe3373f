#include "net/certificates.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace runlens {
namespace {

std::string CommonName(const X509* certificate) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(subject, NID_commonName, index) >= 0) return {};
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  if (size < 0) return {};
  std::string name(bytes, bytes + size);
  OPENSSL_free(bytes);
  return name;
}

void FreeStack(STACK_OF(X509) * stack) { sk_X509_pop_free(stack, X509_free); }

}  // namespace

std::string ToDer(const X509* certificate) {
  std::string der(std::max(i2d_X509(certificate, nullptr), 0), '\0');
  auto* out = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) i2d_X509(certificate, &out);
  return der;
}

Result<std::string> VerifyClientCertificate(const std::vector<std::string>& chain,
                                            const std::vector<Certificate>& authorities) {
  const std::shared_ptr<STACK_OF(X509)> presented(sk_X509_new_null(), FreeStack);
  const std::shared_ptr<X509_STORE> trusted(X509_STORE_new(), X509_STORE_free);
  const std::shared_ptr<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  if (!presented || !trusted || !check) return Fail(Code::kInternal, "out of memory");
  for (const std::string& der : chain) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    X509* certificate = d2i_X509(nullptr, &bytes, std::ssize(der));
    if (certificate == nullptr) return Fail(Code::kUnauthenticated, "the client certificate is damaged");
    sk_X509_push(presented.get(), certificate);
  }
  for (const Certificate& authority : authorities) X509_STORE_add_cert(trusted.get(), authority.get());
  // As in Kubernetes, an authority need not be a root.
  X509_STORE_set_flags(trusted.get(), X509_V_FLAG_PARTIAL_CHAIN);

  X509* own = sk_X509_value(presented.get(), 0);
  if (own == nullptr) return Fail(Code::kUnauthenticated, "there is no client certificate");
  if (X509_STORE_CTX_init(check.get(), trusted.get(), own, presented.get()) != 1 ||
      X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_CLIENT) != 1 || X509_verify_cert(check.get()) != 1) {
    ERR_clear_error();
    return Fail(Code::kUnauthenticated, "{}", X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
  }
  return CommonName(own);
}

}  // namespace runlens
