#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace runlens {

// A token, password or certificate from its file, without the blanks around it. An empty file is an error.
// `what` names the file in an error: "token file", or the flag that gave it.
Result<std::string> ReadSecretFile(const std::string& path, std::string_view what);

}  // namespace runlens
