#pragma once

#include <string_view>

#include "base/result.h"
#include "net/http_server.h"

namespace runlens {

// {"error", "code"}; or, for a `path` under /apis, the Status object that kubectl and the aggregator expect.
ServerResponse MakeRefusal(std::string_view path, int status, const Error& error);

}  // namespace runlens
