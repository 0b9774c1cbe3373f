#pragma once

#include <openssl/types.h>

#include <memory>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runlens {

using Certificate = std::shared_ptr<X509>;
using PrivateKey = std::shared_ptr<EVP_PKEY>;

// Each certificate in `pem`, in order. None, or a damaged one, is an error.
Result<std::vector<Certificate>> ParseCertificates(std::string_view pem);
// Those before the first damaged one, if any.
std::vector<Certificate> ReadableCertificates(std::string_view pem);

// The first key in `pem`. Null if there is none, or it has a passphrase.
PrivateKey ParsePrivateKey(std::string_view pem);

}  // namespace runlens
