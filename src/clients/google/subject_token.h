#pragma once

#include <stop_token>
#include <string>

#include "base/json/json.h"
#include "base/result.h"

namespace runlens {

// The token of another identity provider, from where an `external_account` says: a file, a URL or a program.
Result<std::string> ReadSubjectToken(const Json& account, const std::stop_token& stop);

}  // namespace runlens
