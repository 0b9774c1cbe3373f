#pragma once

#include <openssl/types.h>

#include <string>
#include <vector>

#include "base/result.h"
#include "net/pem.h"

namespace runlens {

std::string ToDer(const X509* certificate);

// Checks that `chain` (DER, the client's own first) leads to one of `authorities`, is valid now, and may be used by
// a client. Gives the client's common name, which is empty unless there is exactly one.
Result<std::string> VerifyClientCertificate(const std::vector<std::string>& chain,
                                            const std::vector<Certificate>& authorities);

}  // namespace runlens
