#pragma once

#include <memory>
#include <string>

#include "auth/authority.h"

namespace runlens {

// Gives every right to whoever shows a token of the file at `path`, which is read again when it changes.
// While it is unusable all are refused, because its last good state may hold a token that was being revoked.
Result<std::unique_ptr<Authority>> MakeTokenAuthority(std::string path);

}  // namespace runlens
