#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace runlens {

using Certificate = std::shared_ptr<X509>;

// Each certificate in `pem`, in order. None, or a damaged one, is an error.
Result<std::vector<Certificate>> ParseCertificates(std::string_view pem);
std::string ToDer(const X509* certificate);

// Checks that `chain` (DER, the client's own first) leads to one of `authorities`, is valid now, and may be used by
// a client. Gives the client's common name, which is empty unless there is exactly one.
Result<std::string> VerifyClientCertificate(const std::vector<std::string>& chain,
                                            const std::vector<Certificate>& authorities);

}  // namespace runlens
