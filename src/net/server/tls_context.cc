#include "net/server/tls_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <span>
#include <utility>

#include "base/io/files.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "base/time.h"
#include "net/certificates.h"

namespace runlens {
namespace {

constexpr std::size_t kMostPemBytes = std::size_t{1} << 20U;

Failure OpenSslFailure() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return Fail(Code::kInvalid, "{}", reason == nullptr ? "OpenSSL refuses it" : reason);
}

Result<std::shared_ptr<SSL_CTX>> NewContext() {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) return OpenSslFailure();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  // Which authority counts is the handler's business, and can change while a connection is open.
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context.get(), [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  // A resumed session would have lost the client's intermediate certificates.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Result<void> UseCertificates(SSL_CTX* context, std::string_view pem) {
  const Result<std::vector<Certificate>> chain = ParseCertificates(pem);
  RETURN_IF_ERROR(chain);
  if (SSL_CTX_use_certificate(context, chain->front().get()) != 1) return OpenSslFailure();
  for (const Certificate& issuer : std::span(*chain).subspan(1)) {
    if (SSL_CTX_add1_chain_cert(context, issuer.get()) != 1) return OpenSslFailure();
  }
  return {};
}

Result<void> UseKey(SSL_CTX* context, std::string_view pem) {
  const PrivateKey key = ParsePrivateKey(pem);
  const bool fits = key && SSL_CTX_use_PrivateKey(context, key.get()) == 1 && SSL_CTX_check_private_key(context) == 1;
  ERR_clear_error();
  if (fits) return {};
  if (key) return Fail(Code::kInvalid, "it does not belong to the certificate");
  if (Contains(pem, "ENCRYPTED")) return Fail(Code::kInvalid, "it is protected by a password");
  return Fail(Code::kInvalid, "it holds no whole PEM private key");
}

}  // namespace

Result<TlsContext> TlsContext::Load(std::string certificate_path, std::string key_path) {
  TlsContext tls;
  tls.certificate_path_ = std::move(certificate_path);
  tls.key_path_ = std::move(key_path);
  if (const Result<void> loaded = tls.Reload(); !loaded) return Fail(Code::kInvalid, "{}", loaded.error().message);
  return tls;
}

Result<void> TlsContext::Reload() {
  const Result<std::string> certificate = ReadTextFile(certificate_path_, kMostPemBytes);
  if (!certificate) return Wrap(certificate.error(), "read TLS certificate {}", certificate_path_);
  const Result<std::string> key = ReadTextFile(key_path_, kMostPemBytes);
  if (!key) return Wrap(key.error(), "read TLS key {}", key_path_);
  std::string pem = *certificate + *key;
  if (context_ && pem == loaded_pem_) return {};

  Result<std::shared_ptr<SSL_CTX>> context = NewContext();
  if (!context) return Wrap(context.error(), "set up TLS");
  if (const Result<void> used = UseCertificates(context->get(), *certificate); !used) {
    return Wrap(used.error(), "TLS certificate {}", certificate_path_);
  }
  if (const Result<void> used = UseKey(context->get(), *key); !used) return Wrap(used.error(), "TLS key {}", key_path_);
  if (context_) Notice(fmt::format("loaded the new TLS certificate {}", certificate_path_));
  context_ = *std::move(context);
  loaded_pem_ = std::move(pem);
  return {};
}

SSL* TlsContext::NewSession() {
  if (const auto now = std::chrono::steady_clock::now(); now >= next_look_) {
    next_look_ = now + 1s;
    const Result<void> reloaded = Reload();
    std::string complaint = reloaded ? "" : reloaded.error().message;
    if (!reloaded && complaint != last_complaint_) Warn(complaint + "; the previous certificate stays in use");
    last_complaint_ = std::move(complaint);
  }
  return SSL_new(context_.get());
}

std::vector<std::string> PeerCertificates(const SSL* session) {
  const X509* own = SSL_get0_peer_certificate(session);
  if (own == nullptr) return {};
  std::vector<std::string> chain = {ToDer(own)};
  const STACK_OF(X509)* issuers = SSL_get_peer_cert_chain(session);
  for (int i = 0; i < sk_X509_num(issuers); ++i) chain.push_back(ToDer(sk_X509_value(issuers, i)));
  return chain;
}

}  // namespace runlens
