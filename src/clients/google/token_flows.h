#pragma once

#include <stop_token>
#include <string>

#include "base/json/json.h"
#include "clients/google/credentials.h"

namespace runlens {

struct TokenRequest {
  std::string scope;
  std::stop_token stop;
  RenewedTokens* renewed = nullptr;  // Must be set.
};

// Gets a token in the way that the `type` of a credentials file calls for. Leaves the projects empty.
// The file names URLs to call and programs to run, so it must be trusted configuration.
Result<GoogleIdentity> FetchToken(const Json& file, const TokenRequest& request);

// Reads an OAuth reply: {"access_token", "expires_in"}.
Result<GoogleIdentity> IdentityOfTokenReply(const Json& reply);

}  // namespace runlens
