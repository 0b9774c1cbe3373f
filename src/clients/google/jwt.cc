#include "clients/google/jwt.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "base/json_writer.h"
#include "base/strings.h"

namespace runlens {
namespace {

// Without this, OpenSSL would ask on the terminal for the passphrase of an encrypted key.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

}  // namespace

Result<std::string> SignJwt(std::string_view claims, std::string_view key_id, std::string_view private_key_pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(
      BIO_new_mem_buf(private_key_pem.data(), static_cast<int>(private_key_pem.size())), BIO_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  ERR_clear_error();
  if (key == nullptr || EVP_PKEY_base_id(key.get()) != EVP_PKEY_RSA) {
    return Fail(Code::kUnauthenticated, "private_key is not an RSA key in PEM form");
  }
  JsonWriter header;
  header.BeginObject().Field("alg", "RS256").Field("typ", "JWT");
  if (!key_id.empty()) header.Field("kid", key_id);
  const std::string content = EncodeBase64Url(header.EndObject().Take()) + "." + EncodeBase64Url(claims);

  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_size(key.get()), '\0');
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(content.data()), content.size()) != 1) {
    ERR_clear_error();
    return Fail(Code::kUnauthenticated, "cannot sign with private_key");
  }
  signature.resize(size);
  return content + "." + EncodeBase64Url(signature);
}

}  // namespace runlens
