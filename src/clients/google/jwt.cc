#include "clients/google/jwt.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <memory>

#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "net/pem.h"

namespace runlens {

Result<std::string> SignJwt(std::string_view claims, std::string_view key_id, std::string_view private_key_pem) {
  const PrivateKey key = ParsePrivateKey(private_key_pem);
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
