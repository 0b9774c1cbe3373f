#pragma once

#include <memory>

#include "auth/authority.h"
#include "base/time.h"

namespace runlens {

class KubernetesClient;

// Leaves each decision to the API server: TokenReview for a bearer token, SubjectAccessReview for a right. Identity
// headers count only with the front proxy's certificate. Answers, and the proxy's settings, are kept for 10 seconds.
std::unique_ptr<Authority> MakeKubernetesAuthority(std::shared_ptr<const KubernetesClient> client,
                                                   const Clock& clock = SystemNow);

}  // namespace runlens
