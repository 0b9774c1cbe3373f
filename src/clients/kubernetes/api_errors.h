#pragma once

#include <string_view>

#include "base/result.h"
#include "net/http_client.h"

namespace runlens {

// An unsuccessful `response` as an error: the message of its Status, in JSON or protobuf, or else its HTTP status.
Error ErrorOfResponse(std::string_view server, HttpResponse& response);

// "cannot reach https://...: connection refused"
Error Unreachable(std::string_view server, const Error& cause);
// Whether `error` says that no reply came, as opposed to a reply that refused one request.
bool IsUnreachable(const Error& error);

}  // namespace runlens
