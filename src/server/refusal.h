#pragma once

#include <string_view>

#include "base/result.h"
#include "net/http_server.h"

namespace runlens {

inline bool IsKubernetesPath(std::string_view path) { return path == "/apis" || path.starts_with("/apis/"); }

// {"error", "code"}; or, for a `path` under /apis, the Status object that kubectl and the aggregator expect.
// `details` is JSON for the member of that name in a Status.
ServerResponse MakeRefusal(std::string_view path, int status, const Error& error, std::string_view details = {});

}  // namespace runlens
