#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

// A JSON Web Token of `claims`, which is JSON text, signed with RS256.
Result<std::string> SignJwt(std::string_view claims, std::string_view key_id, std::string_view private_key_pem);

}  // namespace runlens
