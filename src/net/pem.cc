#include "net/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace runlens {
namespace {

// Without it, OpenSSL asks on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

std::shared_ptr<BIO> InputOf(std::string_view pem) {
  return {BIO_new_mem_buf(pem.empty() ? "" : pem.data(), static_cast<int>(pem.size())), BIO_free};
}

struct Bundle {
  std::vector<Certificate> whole;
  bool reached_end = false;
};

Bundle ReadUntilDamage(std::string_view pem) {
  const std::shared_ptr<BIO> input = InputOf(pem);
  Bundle read;
  while (X509* certificate = input ? PEM_read_bio_X509(input.get(), nullptr, NoPassphrase, nullptr) : nullptr) {
    read.whole.emplace_back(certificate, X509_free);
    // Decodes its extensions now. OpenSSL would do so at their first use, when handshakes on many threads share it.
    X509_check_purpose(certificate, -1, 0);
  }
  read.reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  return read;
}

PrivateKey ReadPrivateKey(std::string_view pem) {
  PrivateKey key(PEM_read_bio_PrivateKey(InputOf(pem).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  ERR_clear_error();
  return key;
}

// OpenSSL 3 takes a millisecond for each key, and a credential is read when it is checked and again when it is used.
template <auto kRead>
auto ReadOnce(std::string_view pem) {
  constexpr std::size_t kMostKept = 64;
  static std::mutex mutex;
  // Never destroyed, as OpenSSL has cleaned up by then.
  static auto* const kKept = new std::map<std::string, decltype(kRead(pem)), std::less<>>();
  std::unique_lock lock(mutex);
  if (const auto kept = kKept->find(pem); kept != kKept->end()) return kept->second;
  lock.unlock();
  auto read = kRead(pem);
  lock.lock();
  if (kKept->size() == kMostKept) kKept->clear();
  kKept->emplace(pem, read);
  return read;
}

}  // namespace

Result<std::vector<Certificate>> ParseCertificates(std::string_view pem) {
  const Bundle read = ReadOnce<ReadUntilDamage>(pem);
  if (!read.reached_end) return Fail(Code::kInvalid, "certificate {} is damaged or cut short", read.whole.size() + 1);
  if (read.whole.empty()) return Fail(Code::kInvalid, "it holds no PEM certificate");
  return read.whole;
}

std::vector<Certificate> ReadableCertificates(std::string_view pem) { return ReadOnce<ReadUntilDamage>(pem).whole; }

PrivateKey ParsePrivateKey(std::string_view pem) { return ReadOnce<ReadPrivateKey>(pem); }

}  // namespace runlens
