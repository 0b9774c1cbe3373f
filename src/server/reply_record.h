#pragma once

#include <functional>
#include <string_view>

#include "base/time.h"
#include "net/http_server.h"

namespace runlens {

// A reply that has begun, or a refusal.
struct ReplyRecord {
  const ServerRequest& request;
  const ServerResponse& response;
  std::string_view route;  // The pattern that matched, or "other".
  bool is_public = false;
  Duration took;  // From the request's last byte to the reply's first.
};

// Must not block.
using ReplyObserver = std::function<void(const ReplyRecord&)>;

}  // namespace runlens
