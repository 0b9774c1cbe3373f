#pragma once

#include <string>

#include "base/json/json.h"
#include "base/result.h"
#include "net/http_client.h"
#include "net/server_clock.h"

namespace runlens {

// The body of a 2xx reply. Any other becomes an error that quotes only the reason in Google's and OAuth's error
// formats, so that a server which echoes the request cannot put a secret into a message. `clock` sees any reply.
Result<std::string> Exchange(const HttpClient& http, const HttpRequest& request, ServerClock* clock = nullptr);
Result<Json> ExchangeForJson(const HttpClient& http, const HttpRequest& request, ServerClock* clock = nullptr);

}  // namespace runlens
